//! The commands that read and decide on what tasks have done.

use std::path::PathBuf;

use clap::Subcommand;
use forgeyard_domain::{
    audit::Kind,
    digest::Digest,
    lifecycle::{LifecycleState, Rating},
    reader::Dimension,
    spend::start_of,
};
use jiff::{Span, SpanRelativeTo, Timestamp, civil::Date};
use ulid::Ulid;

use super::variant;

#[derive(Subcommand)]
pub(crate) enum Recommendations {
    /// List recommendations, newest first
    List {
        /// Only those in this state, such as Generated or Accepted
        #[arg(long, value_parser = variant::<LifecycleState>)]
        state: Option<LifecycleState>,
    },
    /// Print an AiTask's recommendation and whether it is still current, waiting for it if need be
    Show {
        /// An AiTask's or AiAgentRun's name
        task: String,
    },
    /// Say that the advice is right
    Accept(Decide),
    /// Say that it is not
    Reject(Decide),
    /// Take its next steps, and record that you did. One that is no longer current is refused
    Apply(Decide),
    /// Rate it. An Incorrect or Unsafe answer is not reused
    Feedback {
        #[command(flatten)]
        decide: Decide,
        /// Helpful, NotHelpful, Incorrect, Unsafe or Other
        #[arg(long, value_parser = variant::<Rating>)]
        rating: Rating,
    },
}

#[derive(clap::Args)]
pub(crate) struct Decide {
    /// An AiTask's or AiAgentRun's name
    pub(crate) task: String,
    /// Why, for other people
    #[arg(long)]
    pub(crate) comment: Option<String>,
    /// What you did about it, such as a pull request's URL
    #[arg(long)]
    pub(crate) link: Option<String>,
    /// Count only if this is still the task's status.lifecycle.digest
    #[arg(long)]
    pub(crate) digest: Option<Digest>,
}

#[derive(Subcommand)]
pub(crate) enum Audit {
    /// List records, oldest first
    List {
        /// A time ago such as 24h or 7d, a day in UTC, or a time such as 2027-01-31T09:00:00Z
        #[arg(long, value_name = "WHEN", value_parser = |text: &str| time(text, Timestamp::now(), 0))]
        since: Option<Timestamp>,
        /// The same. A day includes all of itself
        #[arg(long, value_name = "WHEN", value_parser = |text: &str| time(text, Timestamp::now(), 1))]
        until: Option<Timestamp>,
        /// Only Egress, Decision, Denial, Action, Change, Read, Purge or Expiry
        #[arg(long, value_parser = variant::<Kind>)]
        kind: Option<Kind>,
    },
    /// Print one record
    Show {
        /// From `audit list`
        #[arg(value_parser = |text: &str| text.parse::<Ulid>().map_err(|_| "expected an id from `audit list`"))]
        id: Ulid,
        /// Print the exact bytes that an Egress record says were sent
        #[arg(long)]
        body: bool,
    },
    /// Check that no record has been changed, removed or moved
    Verify {
        /// A head that an earlier check printed. Fail unless it is still in a chain
        #[arg(long, value_name = "HASH")]
        anchor: Option<Digest>,
    },
}

#[derive(clap::Args)]
pub(crate) struct Usage {
    /// A month in UTC, such as 2027-01. The default is this one
    #[arg(long, value_parser = month)]
    pub(crate) month: Option<Date>,
    /// What to group by: tenant, provider, model, task, day or label:KEY
    #[arg(long, value_delimiter = ',', default_value = "tenant,provider", value_parser = Dimension::parse)]
    pub(crate) by: Vec<Dimension>,
}

#[derive(clap::Args)]
pub(crate) struct Purge {
    /// The environment variable that holds the secret
    #[arg(long, value_name = "NAME", required_unless_present = "secret_file", conflicts_with = "secret_file")]
    pub(crate) secret_env: Option<String>,
    /// A file that holds it, or - for standard input
    #[arg(long, value_name = "FILE")]
    pub(crate) secret_file: Option<PathBuf>,
    /// Say what would go, and remove nothing
    #[arg(long)]
    pub(crate) dry_run: bool,
}

#[derive(clap::Args)]
pub(crate) struct Enable {
    /// The namespace, if not that of -n or the context
    #[arg(value_name = "NAMESPACE")]
    pub(crate) tenant: Option<String>,
    /// Also let the broker get the Secrets that a failed pod uses, so as to mask their values
    #[arg(long)]
    pub(crate) mask_secrets: bool,
    /// Change nothing. With -o yaml, print the objects for GitOps
    #[arg(long)]
    pub(crate) dry_run: bool,
}

/// A bare day is moved on by `days`.
fn time(text: &str, now: Timestamp, days: i64) -> Result<Timestamp, &'static str> {
    let day = || Date::strptime("%F", text).ok()?.checked_add(Span::new().days(days)).ok().map(start_of);
    let span = || text.parse::<Span>().ok()?.abs().to_duration(SpanRelativeTo::days_are_24_hours()).ok();
    let time = text.parse().ok().or_else(day).or_else(|| now.checked_sub(span()?).ok());
    time.ok_or("expected a time ago such as 24h or 7d, a day such as 2027-01-31, or a time with its zone such as 2027-01-31T09:00:00Z")
}

fn month(text: &str) -> Result<Date, &'static str> {
    let first = Date::strptime("%F", format!("{text}-01")).ok();
    first.filter(|first| first.year() >= 2000).ok_or("expected a year and a month, such as 2027-01")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_is_a_while_ago_a_day_or_has_a_zone() {
        let until = |text| time(text, "2027-02-10T12:00:00Z".parse().unwrap(), 1).ok().map(|time| time.to_string());
        assert_eq!(until("7d").unwrap(), "2027-02-03T12:00:00Z");
        assert_eq!(until("2027-01-31").unwrap(), "2027-02-01T00:00:00Z");
        assert_eq!(until("2027-01-31T09:00:00+01:00").unwrap(), "2027-01-31T08:00:00Z");
        assert_eq!(["2027-01-31T09:00:00", "01/02/2027", "7"].map(until), [None, None, None]);
        assert_eq!(["2027-1", "27-01", "2027-13"].map(|text| month(text).is_ok()), [true, false, false]);
    }
}
