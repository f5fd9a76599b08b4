//! What the output has to run on.

/// The VMs that the output has to run on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Target {
    /// Lua 5.1 to 5.4, and LuaJIT.
    #[default]
    Portable,
    /// LuaJIT, with `goto` and the `bit` library.
    Luajit,
    /// Lua 5.4, with `goto` and the integer operators.
    Lua54,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    pub target: Target,
    /// The most locals that one function may have in scope.
    pub max_locals: usize,
    /// The most upvalues that one function may have.
    pub max_upvalues: usize,
    /// How much a faster but longer spelling may add, if that is bounded.
    pub spare_bytes: Option<usize>,
}

impl Default for Options {
    fn default() -> Self {
        Options { target: Target::default(), max_locals: 200, max_upvalues: 60, spare_bytes: None }
    }
}
