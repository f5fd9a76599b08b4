//! The integration tests, as modules of one binary, because each binary takes seconds to link.
