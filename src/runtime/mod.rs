//! The built-in FFI of the core packages: one Lua file per PureScript module, embedded in the compiler.
//!
//! The files have the shape of a project's own FFI and go through the same parser and lifter. Code that
//! several of them need lives in `shared/`:
//!
//! ```lua
//! local concat = moonegg.import("array").concat
//!
//! return { concatArray = function(xs) return function(ys) return concat(xs, ys) end end }
//! ```

type Sources = &'static [(&'static str, &'static str)];

macro_rules! embed {
    ($folder:literal; $($name:literal,)*) => {
        &[$(($name, include_str!(concat!($folder, $name, ".lua"))),)*]
    };
}

/// The source of the built-in FFI of a PureScript module, such as `Data.Array`.
pub fn module(name: &str) -> Option<&'static str> {
    find(MODULES, name)
}

/// The source of the file that `moonegg.import(name)` reaches.
pub fn shared(name: &str) -> Option<&'static str> {
    find(SHARED, name)
}

/// The names of the modules that have a built-in FFI.
pub fn modules() -> impl Iterator<Item = &'static str> {
    MODULES.iter().map(|(name, _)| *name)
}

fn find(sources: Sources, name: &str) -> Option<&'static str> {
    sources.iter().find(|(candidate, _)| *candidate == name).map(|(_, source)| *source)
}

const MODULES: Sources = embed!["";
    "Control.Apply",
    "Control.Bind",
    "Control.Extend",
    "Control.Monad.ST.Internal",
    "Control.Monad.ST.Uncurried",
    "Data.Array",
    "Data.Array.NonEmpty.Internal",
    "Data.Array.ST",
    "Data.Array.ST.Partial",
    "Data.Bounded",
    "Data.Enum",
    "Data.Eq",
    "Data.EuclideanRing",
    "Data.Foldable",
    "Data.Function.Uncurried",
    "Data.Functor",
    "Data.FunctorWithIndex",
    "Data.HeytingAlgebra",
    "Data.Int",
    "Data.Int.Bits",
    "Data.Lazy",
    "Data.Nullable",
    "Data.Number",
    "Data.Number.Format",
    "Data.Ord",
    "Data.Reflectable",
    "Data.Ring",
    "Data.Semigroup",
    "Data.Semiring",
    "Data.Show",
    "Data.Show.Generic",
    "Data.String.CodePoints",
    "Data.String.CodeUnits",
    "Data.String.Common",
    "Data.String.Regex",
    "Data.String.Unsafe",
    "Data.Symbol",
    "Data.Traversable",
    "Data.Unfoldable",
    "Data.Unfoldable1",
    "Data.Unit",
    "Effect",
    "Effect.Console",
    "Effect.Exception",
    "Effect.Ref",
    "Effect.Uncurried",
    "Effect.Unsafe",
    "Foreign.Object",
    "Foreign.Object.ST",
    "Foreign.Object.ST.Unsafe",
    "Foreign.Object.Unsafe",
    "Partial",
    "Partial.Unsafe",
    "Record.Builder",
    "Record.Unsafe",
    "Record.Unsafe.Union",
    "Test.Assert",
    "Unsafe.Coerce",
];

const SHARED: Sources = embed!["shared/";
    "array",
    "collate",
    "decimal",
    "regex_match",
    "regex_parse",
    "regex_plan",
    "regex_set",
    "space",
    "substitute",
    "unicode",
    "unicode_data",
    "units",
    "utf8",
];
