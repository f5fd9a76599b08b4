//! The compiler as the backend of real spago.
