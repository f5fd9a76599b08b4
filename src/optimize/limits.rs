//! Every threshold of the optimizer, with its reason. All count steps or nodes, and none counts time.
//!
//! The figures of the cost function are in `extract/cost.rs`, `extract/size.rs` and `analysis/frequency.rs`.

use super::extract::size::Bytes;

// Rounds.

/// A stage ends when nothing changes. This bounds one in which passes and graphs keep finding more.
pub const STRUCTURE_ROUNDS: u32 = 9;
/// The second round takes in what the first has inlined.
pub const RANGE_ROUNDS: u32 = 2;
/// A change of less than this fraction of a binding's size does not earn it another round.
pub const MINOR_CHANGE: Bytes = 200;
/// By this round the passes have had their turns, so a program that has no room goes on only while it shrinks.
pub const TRADING_ROUND: u32 = 4;
/// Less than this fraction of its size does not count as shrinking.
pub const MINOR_SHRINKING: Bytes = 100;
/// The limit on work is checked between waves, so this bounds how far past it a round can go.
pub const WAVE_INSTANCES: usize = 24;
/// A round may work as if on this many times the linked program.
pub const WORK_FACTOR: Bytes = 16;
/// And on this many bytes besides, so that a small program can unfold a deep stack of monads.
pub const WORK_FLOOR: Bytes = 100_000;
/// A graph counts as a byte of work for this many of its e-nodes.
pub const ENODES_PER_BYTE: usize = 2;
/// And as another for this many steps, since a probe that fails leaves no e-nodes.
pub const STEPS_PER_BYTE: usize = 8;

// The growth budget.

/// This fraction of the linked size is not spent on choices.
pub const RESERVE: Bytes = 12;
/// About what a worker adds with its wrapper, a loop in place of tail calls, or the jumps of a path that gets a copy
/// of a test. None of them is a site.
pub const REPEAT_BYTES: Bytes = 150;
/// A longer binding is a table or a chain. It runs as a whole, so it does not spread the time any thinner.
pub const LARGE_FUNCTION: Bytes = 8_000;
/// Sizes are estimates, so while there is room, this much growth counts as none.
pub const TOLERANCE: Bytes = 24;
/// There is room while the program could grow by this fraction of its size.
pub const CLEAR_ROOM: Bytes = 20;
/// A call that is kept may bring in more than was reckoned. After this many reviews each gives up twice as much.
pub const EXACT_REVIEWS: u32 = 6;
/// A call that is held for a rule stays in sight if it has come with no more growth than this.
pub const HELD_GROWTH: Bytes = 150;
/// A partial application that has grown by more than this inside another's site is judged by that, without a trial.
pub const HOPELESS_GROWTH: Bytes = 200;
/// By itself it may save this many times as much as it did there.
pub const HOPED_FACTOR: f32 = 1.3;
/// An estimate looks no further than this many nodes.
pub const ESTIMATED_NODES: usize = 4_096;

// Fuel.

/// The steps that any graph may take in the first round. Later ones get a quarter.
pub const BASE_STEPS: i64 = 10_000;
/// Steps for each node of source code, which unfolds into far more than code that has been through a round.
pub const SOURCE_STEPS_PER_NODE: i64 = 40;
/// Steps for each node in later rounds.
pub const STEPS_PER_NODE: i64 = 8;
/// A probe leaves nothing in the output, so it may take this many steps for each real one.
pub const PROBE_FACTOR: i64 = 8;
/// What any site may take, besides the steps for its own nodes.
pub const SITE_STEPS: i64 = 200;
/// The terms that one probe may instantiate. A longer chain folds just as well when it is inlined.
pub const PROBE_STEPS: isize = 2_000;
/// A function that makes more calls than this is not probed.
pub const PROBED_CALLS: usize = 200;
/// A larger function is probed only if it returns a lambda or a record.
pub const PROBED_NODES: usize = 60;
/// How much of a call that failed its probe is compared with later calls. The rest has to be the very same.
pub const OUTLINED_NODES: usize = 32;
/// How deeply constants may be defined by other constants and still be seen through.
pub const CONSTANT_DEPTH: u32 = 64;
/// The most argument groups that a total call gathers. Only recursive types allow many.
pub const SPINE_GROUPS: usize = 24;
/// Beyond this, inlining stops, so that the builder's own stack suffices.
pub const FRAME_DEPTH: u32 = 60_000;
/// Each step of an instantiation carries the arguments that wait for its result, so their number is bounded.
pub const WAITING_GROUPS: usize = 32;

// Which copies are worth trying. Extraction decides which of them stay.

/// A heavier function, with the lambdas that it holds, is specialised for a known function rather than inlined.
pub const COMBINATOR_WEIGHT: u32 = 240;
/// The same for its own code alone.
pub const COMBINATOR_NODES: usize = 80;
/// A function that is as small as its call is not tiny if it holds lambdas that weigh more.
pub const TINY_WEIGHT: u32 = 48;
/// The largest function that is tried for the sake of the lambda that it returns.
pub const MAKER_NODES: usize = 32;
/// A larger view stays a function.
pub const VIEW_NODES: usize = 400;
/// A result of at most this many nodes is about as small as the call.
pub const SMALL_RESULT_NODES: usize = 14;
/// A function that makes more calls than this gains more from inlining those than from being inlined.
pub const BUSY_CALLS: f32 = 4.0;
/// A closure this light is opened wherever it escapes; a heavier one that is shared calls an instance.
pub const OPENED_WEIGHT: u32 = 32;
/// A local function this small is applied in place at each of its uses.
pub const REPEATABLE_WEIGHT: u32 = 16;
/// A constant this small may be another name for something, so it is examined as soon as it is mentioned.
pub const ALIAS_NODES: usize = 40;
/// A longer string stays behind its name.
pub const COPIED_STRING_BYTES: usize = 40;
/// Two longer literals are joined only if extraction finds that smaller.
pub const JOINED_STRING_BYTES: usize = 100;

// Moving code.

/// Larger functions stay apart: joined, they would only press on Lua's limit of locals.
pub const SOLE_USE_NODES: usize = 1_000;
/// The same for all that moves into one binding.
pub const ABSORBED_NODES: usize = 4_000;
/// Joining stops at this size, which keeps its cost linear.
pub const JOINED_NODES: usize = 2_000;
/// The most statements that one binding sheds.
pub const SPLIT_STATEMENTS: usize = 32;
/// The most bindings that travel together, which keeps the step linear.
pub const SUNK_TOGETHER: usize = 8;
/// The most variables that a link stores, and that the function takes besides.
pub const LINK_VARS: usize = 12;
/// A larger loop is left alone, which keeps the step linear.
pub const CHAIN_LOOP_NODES: usize = 2_000;
/// About what the constructors of a chain, and the function that runs it, add.
pub const CHAIN_BYTES: Bytes = 300;
/// A larger loop is seldom a search, and leaving it out keeps the step linear.
pub const SEARCH_NODES: isize = 300;
/// How many statements may stand between an array's making, its filling and the loop that reads it.
pub const FUSED_STATEMENTS: usize = 24;
/// A producer that pushes in several places gets copies of its consumer's body, of this many nodes in all.
pub const FUSED_COPY_NODES: usize = 40;
/// The stages of a pipeline that fuse between two rounds.
pub const FUSED_STAGES: usize = 6;
/// So many reads of a string's characters repay the call that finds their table.
pub const INDEXED_READS: usize = 3;

// Continuation-passing code.

/// A binding whose type has more places than this counts as monomorphic, which keeps the analysis linear.
pub const SCHEME_PLACES: usize = 300;
/// So many returning calls nest on one Lua stack. LuaJIT's has 65,500 slots, and a frame takes at most 250.
pub const STACK_FRAMES: f64 = 200.0;

// Instances.

/// The most nodes that an instance fixes.
pub const FIXED_NODES: usize = 2_000;
/// The most time that knowing a function is taken to save in each call, before the copy is built.
pub const HOPED_SAVING: f32 = 400.0;
/// A further copy may be worth this many times the best one so far, with the credit for what it lets die.
pub const HOPED_COPY_FACTOR: f32 = 2.0;
/// Copies that cannot pay for their own bytes are built until they have this many times the size of their original.
pub const TRIED_COPIES: Bytes = 1;
/// A stack of monads takes about this many arguments.
pub const FURTHER_GROUPS: usize = 3;
/// How often a function may be specialised again, inside its own copies, on arguments that are no smaller.
pub const RESPECIALISATIONS: usize = 3;
/// How far back that is looked for, which keeps a long chain of copies linear.
pub const REMEMBERED_ANCESTORS: usize = 64;
/// A function's further parameters are taken to be used.
pub const FOLLOWED_PARAMS: usize = 32;

// The free monad.

/// How many constructors and labels may wrap a command, as in a coproduct, and still be part of its shape.
pub const COMMAND_DEPTH: u32 = 6;
/// Each interpreter is followed for each shape of command, so both are bounded. Further shapes count as unknown.
pub const COMMAND_SHAPES: usize = 200;
/// A function of this size that views an action is copied into its callers.
pub const VIEWER_NODES: usize = 120;
/// Further interpreters are given every command.
pub const INTERPRETERS: usize = 48;
/// About what making and leaving its frames adds for each interpreter.
pub const INTERPRETER_BYTES: Bytes = 200;
/// About what the functions of a shape take, besides the interpreters' own code.
pub const SHAPE_BYTES: Bytes = 450;
/// About what it adds to try a step where its command is given.
pub const SITE_BYTES: Bytes = 240;
/// And this much for each variable that the continuation needs.
pub const CAPTURE_BYTES: Bytes = 15;
/// The terms and nodes that following an interpreter for one shape may visit.
pub const FOLLOWED_STEPS: usize = 400;
/// And this many for each node of the interpreter.
pub const FOLLOWED_STEPS_PER_NODE: usize = 4;

// Rules.

/// How deeply rewrites may follow from one another. It stops rules that go in circles or grow for ever.
pub const REWRITE_DEPTH: u32 = 48;
/// How many matches of one rule are tried as a node is made.
pub const MATCHES_AS_MADE: usize = 8;
/// A rule backs off when it has this many matches, and one more for each node of the graph.
pub const BACK_OFF_MATCHES: usize = 1_000;
/// How long it first stays away. egg's own five would use up the iterations.
pub const BAN_ITERATIONS: usize = 2;
/// How many statements after a result are searched for the call that takes it.
pub const AWAITING_STATEMENTS: usize = 8;
/// The most paths that a consumer is copied into.
pub const CONSUMED_PATHS: usize = 8;

// Branches and their results.

/// The largest test that is evaluated once for each path.
pub const REPEATED_TEST_NODES: usize = 8;
/// The most paths that get a copy of a test which they do not decide.
pub const REPEATED_TESTS: usize = 4;
/// The most sides of nested `select`s that a test of their constructor is copied into.
pub const SELECTED_SIDES: usize = 64;
/// The most nodes of a test that moves out of its branch, into an `and` or an `or`.
pub const MERGED_NODES: usize = 64;
/// How many of the branches that have evaluated a node are searched for one that encloses this one.
pub const SEARCHED_BRANCHES: usize = 16;
/// The most variables that are followed past a pin or a length to the test that uses them.
pub const CARRIED_VARS: usize = 8;
/// The widest product that is passed as its fields, each of which takes one of Lua's locals.
pub const SPLIT_FIELDS: usize = 12;
/// How deeply products nest there.
pub const SPLIT_DEPTH: u32 = 3;
/// The most Lua values that one boxed value becomes.
pub const WIDEST_SHAPE: usize = 8;
/// The most Lua values that a call passes before it gains more.
pub const WIDEST_CALL: usize = 14;
/// How many updates on a path are followed back to the record that all the paths began with.
pub const FOLLOWED_UPDATES: usize = 8;
/// A wider record is left to the loop that copies any.
pub const WIDEST_RECORD: usize = 24;

// Extraction and placement.

/// How far a member's operands are followed to see whether they lead back to its own class.
pub const SEARCHED_CLASSES: usize = 200;
/// A small value is computed in at most this many branches.
pub const COPIED_BRANCHES: usize = 4;
/// A value of at most this many nodes is small enough for that.
pub const COPIED_NODES: usize = 5;
/// So is a table of this many fields, since the branches that do not need it then allocate nothing.
pub const COPIED_FIELDS: usize = 8;
/// The most nodes that move out of a loop together.
pub const HOISTED_NODES: usize = 16;
