//! Queries past failures, and retrieves runbooks.

mod history;
mod query;
mod runbook;
mod saved;
mod words;

pub use self::{query::NaturalLanguageQuery, runbook::RunbookAssistance};
