//! How PureScript calls a foreign import.

/// The number of arguments in each of the successive calls: `[1, 1, 0]` for `a -> b -> Effect c`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Convention(pub Vec<usize>);

impl Convention {
    /// The head of the Lua function that takes each call: `function(a)`, `function(b)`, `function()`.
    pub fn heads(&self) -> Vec<String> {
        let letters = ('a'..='z').map(String::from);
        let mut names = letters.chain((27..).map(|position| format!("a{position}")));
        let head =
            |&count| format!("function({})", names.by_ref().take(count).collect::<Vec<_>>().join(", "));
        self.0.iter().map(head).collect()
    }
}
