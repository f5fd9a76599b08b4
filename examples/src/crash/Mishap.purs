-- Each entry fails at the line that is marked with its name.
module Mishap where

import Prelude

import Control.Monad.State (State, evalState, get, modify_)
import Data.Array as Array
import Data.Foldable (for_)
import Data.Maybe (Maybe, fromJust)
import Effect (Effect)
import Effect.Console (log, logShow)
import Effect.Exception (throw)
import Partial.Unsafe (unsafeCrashWith, unsafePartial)

foreign import three :: Int
foreign import settings :: Effect { width :: Int, height :: Int, title :: String }
foreign import broken :: Effect Unit
foreign import total :: Array Int -> Int

at :: Int -> Maybe Int
at = Array.index (Array.range 1 three)

secondOfTwo :: Effect Unit
secondOfTwo = unsafePartial do
  logShow (fromJust (at 0))
  logShow (fromJust (at three)) -- secondOfTwo
  logShow (fromJust (at 1))

lastStatement :: Effect Unit
lastStatement = do
  log "one"
  log "two"
  broken -- lastStatement

across :: forall r. { width :: Int | r } -> Int
across box = box.width * 2

down :: forall r. { height :: Int | r } -> Int
down box = box.height * 2 -- sharedLine

sharedLine :: Effect Unit
sharedLine = settings >>= \box -> log (show (across box) <> show (down box))

check :: Int -> Effect Unit
check n = do
  log "checking"
  when (n > 2) do
    throw "too many" -- thrown

thrown :: Effect Unit
thrown = for_ (Array.range 1 three) check

countDown :: Int -> Int
countDown n
  | n > 0 = 1 + countDown (n - 2)
  | n == 0 = 0
  | otherwise = unsafeCrashWith "odd" -- recursive

recursive :: Effect Unit
recursive = logShow (countDown three)

step :: State Int Int
step = do
  modify_ (_ + 1)
  n <- get
  pure (unsafePartial (fromJust (at n))) -- monadic

monadic :: Effect Unit
monadic = logShow (evalState (step *> step *> step) 0)

keptAsLua :: Effect Unit
keptAsLua = logShow (total [ 1, three ]) -- keptAsLua
