//! The rewrites that run as a graph is built. The four families are `inline`, `known_constructor`, `projection` and
//! `let_values`. `specialise` makes workers and copies, `call_rules` and `patterns` apply the rules of rule files,
//! and `sites` keeps the call beside whatever has grown.

pub mod call_rules;
pub mod coercions;
pub mod eta;
pub mod inline;
pub mod instances;
pub mod known_constructor;
pub mod let_values;
pub mod patterns;
pub mod projection;
pub mod short_forms;
pub mod sites;
pub mod specialise;
pub mod total_call;
pub mod views;
