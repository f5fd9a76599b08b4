//! The rewrites.

pub mod call_rules;
pub mod coercions;
pub mod eta;
pub mod inline;
pub mod known_constructor;
pub mod let_values;
pub mod patterns;
pub mod projection;
pub mod sites;
pub mod specialise;
pub mod total_call;
pub mod views;
