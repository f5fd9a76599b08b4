//! The integration tests, as modules of one binary, because each binary takes seconds to link.
#![allow(clippy::unwrap_used)]

mod agreement;
mod blow_ups;
mod budget;
mod command_line;
mod continuations;
mod ecosystem;
mod embedding;
mod folding;
mod found;
mod free_monad;
mod fuzz;
mod generated;
mod generator;
mod harness;
mod hosts;
mod lua_control;
mod lua_limits;
mod manual;
mod optimizer;
mod pitfalls;
mod plans;
mod positions;
mod programs;
mod released;
mod repeats;
mod rule_language;
mod rules_check;
mod runtime;
mod saturation;
mod snapshots;
mod spago;
mod subcommands;
mod supplying;
mod support;
mod user_rules;
