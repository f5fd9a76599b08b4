//! What can be wrong with an FFI file.

#[derive(Clone, Debug, thiserror::Error, miette::Diagnostic)]
pub enum Error {
    #[error("FFI files cannot be loaded yet")]
    Unfinished,
}
