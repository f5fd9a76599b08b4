//! The rules written in Rust: those that touch binders, and the whole-program plans.

macro_rules! native_rules {
    ($($variant:ident $name:literal $group:literal $doc:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Native {
            $(#[doc = $doc] $variant,)*
        }

        impl Native {
            /// Name, group and description, in the order of the variants.
            pub(super) const ALL: &[(&str, &str, &str)] = &[$(($name, $group, $doc),)*];
        }
    };
}

impl Native {
    /// The rules that cancel the wrappers which this one leaves. Without them it would only add work, in every round.
    pub(super) fn needs(self) -> &'static [Native] {
        match self {
            Native::Unbox => &[Native::KnownField, Native::KnownCase],
            Native::InlineView => &[Native::KnownCase],
            Native::UpdateShape => &[Native::KnownUpdate],
            Native::FuseLoops => &[Native::LocalCell],
            _ => &[],
        }
    }
}

native_rules! {
    Beta "beta" "inline" "Apply a local lambda in place, the first time that it is called.",
    InlineTiny "inline-tiny" "inline" "Inline a function that is about as small as its call.",
    InlineCombinator "inline-combinator" "inline" "Inline a small function that is given a known function.",
    InlineSoleUse "inline-sole-use" "inline" "Move a function into its only call.",
    InlineView "inline-view" "inline" "Inline a function that shows its argument as a nest of sums, as a choice between values.",
    InlineMaker "inline-maker" "inline" "Inline a small function that returns a lambda, where its result is used.",
    InlineShared "inline-shared" "inline" "Offer extraction a shared function's body beside its call.",
    InlineDirected "inline-directed" "inline" "Inline where an always or arity directive says so.",
    TotalCall "total-call" "inline" "Treat a call that only builds a function, a dictionary or a small value as that value.",
    UnfoldConstant "unfold-constant" "inline" "See through a top-level binding that is a constant.",
    SplitConstant "split-constant" "inline" "Move the work of a top-level dictionary or function into bindings of its own.",
    KnownCase "case-of-known" "known-constructor" "Take the arm of a constructor that is known.",
    KnownIf "if-of-known" "known-constructor" "Take the branch of a condition that is known.",
    KnownField "field-of-known" "known-constructor" "Read a field, a method or an element of a known value.",
    KnownAppend "append-of-known" "known-constructor" "Append array literals, and drop an empty one.",
    CaseOfCase "case-of-case" "known-constructor" "Send each path of a branch straight to the arm that its result selects.",
    BranchFacts "branch-facts" "known-constructor" "Remember inside a branch what its test found.",
    ReuseScrutinee "reuse-scrutinee" "known-constructor" "Use the matched value instead of building it again.",
    MergeArms "merge-arms" "known-constructor" "Leave arms that do the same to one default.",
    SinkRead "sink-read" "projection" "Move a read of a branch's result into the branches.",
    SinkCall "sink-call" "projection" "Move the call of a computed function into the paths that compute it.",
    SinkBranch "sink-branch" "projection" "Move a branch that builds known data down to the test of its result.",
    SinkMaker "sink-maker" "projection" "Move a total call that makes a function down to the call of that function.",
    SinkTotal "sink-total" "projection" "Move a total call of the runtime into the one branch that needs its result.",
    SplitResult "split-result" "projection" "Pass the fields of a product that every path builds, instead of the product.",
    KnownUpdate "update-of-known" "projection" "Update a record that is known, by building the new one.",
    UpdateShape "update-shape" "projection" "Build an updated record directly, where records of only one shape can arrive.",
    KnownLabel "known-label" "projection" "Turn a store or a test of a constant label into a direct one.",
    FloatLet "float-let" "let-values" "Go on in place after a term that has a single way out.",
    TailLet "tail-let" "let-values" "Cancel a binding whose variables are returned at once.",
    EtaResult "eta-result" "let-values" "Cancel a term that takes a result apart only to build it again.",
    DeadLet "dead-let" "let-values" "Drop unused parameters, results and effect-free terms.",
    DeadParam "dead-param" "worker" "Drop the parameters that a function does not use.",
    DropPin "drop-pin" "let-values" "Drop a pin or a coercion of a value whose shape is known.",
    FoldConstant "fold-constant" "constant" "Evaluate a primitive on literals.",
    FoldRange "compare-ranges" "constant" "Decide an Int comparison from the ranges of its operands.",
    Uncurry "uncurry" "worker" "Call a worker that takes the arguments of several applications at once.",
    RaiseArity "raise-arity" "worker" "Delay a function's cheap work until it has all its arguments.",
    TieKnot "tie-knot" "worker" "Make a recursive function of a local lazy value that turns out to be a lambda.",
    DelayChoice "delay-choice" "worker" "Choose among lambdas when the chosen one is called, so that none is built.",
    Unbox "unbox" "worker" "Pass and return records and constructors as their fields.",
    DropTrampoline "drop-trampoline" "worker" "Make the tail call that a trampoline would make next.",
    DirectStyle "direct-style" "worker" "Return a result instead of calling a continuation.",
    SpecialiseConstant "specialise-constant" "specialise" "Copy a function for constant dictionaries and functions.",
    SpecialiseLambda "specialise-lambda" "specialise" "Copy a function for the lambda that it is given, hottest first.",
    MergeDuplicates "merge-duplicates" "specialise" "Keep one of several copies that have come out the same.",
    TailLoop "tail-loop" "loop" "Turn self tail calls into a loop.",
    TailJoin "tail-join" "loop" "Turn functions that only one other calls, in tail position, into its join points.",
    SettledLoop "settled-loop" "loop" "End a loop once a flag has settled its result.",
    ChainAsData "chain-as-data" "loop" "Keep the closures that a loop nests in each other as data, and run them with one function.",
    FuseLoops "fuse-loops" "fusion" "Run the loop that reads a new array in place of each push to it.",
    LocalCell "local-cell" "loop" "Keep a mutable cell that does not escape in local variables.",
    ReplaceLibrary "replace-library" "loop" "Use faster code for some functions of lists, lazy lists, maps and strings.",
    TailModulo "tail-modulo" "loop" "Turn a recursion under a constructor or an append into a loop.",
    BufferString "buffer-string" "loop" "Spill a string that a loop appends to into a buffer.",
    ShiftString "shift-string" "loop" "Count the bytes that a loop drops from a string, instead of copying the rest.",
    GatherPieces "gather-pieces" "loop" "Keep the pieces that a loop puts before an array apart, and join them once.",
    ShiftArray "shift-array" "loop" "Count the elements that a loop drops from an array, instead of copying the rest.",
    HandOver "hand-over" "loop" "Tell a function whether it may update the table that it is given.",
    IndexString "index-string" "loop" "Read the characters of a long string from a table, where a function asks for many.",
    UpdateInPlace "update-in-place" "loop" "Update an array or an Object that nothing else holds, instead of a copy.",
    ReverseInPlace "reverse-in-place" "loop" "Reverse a list that nothing else holds by turning its links round.",
    LiftThunk "lift-thunk" "loop" "Keep the captures of a lazy value in that value, so that it needs no closure.",
    FreeAsCode "free-as-code" "free" "Make an action of the free monad a function of its continuation, instead of a tree.",
    FuseInterpreter "fuse-interpreter" "free" "Do an interpreter's work for a command where the free monad gives that command.",
    OneSidedWrap "one-sided-wrap" "range" "Test only the end of Int's range that a wrap's operand can pass.",
    InferRanges "infer-ranges" "range" "Find the ranges of Int parameters and results over the whole program.",
}
