//! The wider packages: Aff, JSON, dates, files and test suites.
