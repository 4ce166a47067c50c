//! How long a server asks us to wait, and whether that beats going on to the next candidate.

use std::time::Duration;

use jiff::{Timestamp, fmt::rfc2822::DateTimeParser};
use reqwest::header::HeaderMap;

const MOST_RETRIES: u32 = 2;
const MOST_WAITING: Duration = Duration::from_secs(30);

/// Those of one call.
#[derive(Default)]
pub(crate) struct Retries {
    made: u32,
    waited: Duration,
}

impl Retries {
    pub(crate) fn grant(&mut self, wait: Duration) -> bool {
        *self = Self { made: self.made + 1, waited: self.waited.saturating_add(wait) };
        self.made <= MOST_RETRIES && self.waited <= MOST_WAITING
    }
}

pub(crate) fn asked_wait(headers: &HeaderMap, now: Timestamp) -> Option<Duration> {
    let header = |name: &str| headers.get(name)?.to_str().ok().map(str::trim);
    let number =
        |name, per_second: f64| Duration::try_from_secs_f64(header(name)?.parse::<f64>().ok()? / per_second).ok();
    let date = || {
        let then = DateTimeParser::new().parse_timestamp(header("retry-after")?).ok()?;
        Some(then.duration_since(now).try_into().unwrap_or_default())
    };
    number("retry-after-ms", 1000.0).or_else(|| number("retry-after", 1.0)).or_else(date)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wait_is_milliseconds_seconds_or_a_date() {
        let millis = |headers: &[(&'static str, &str)]| {
            let headers = headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect();
            asked_wait(&headers, "2026-01-01T00:00:00Z".parse().unwrap()).map(|wait| wait.as_millis())
        };
        assert_eq!(millis(&[("retry-after", "9"), ("retry-after-ms", "250")]), Some(250));
        assert_eq!(millis(&[("retry-after", "1.5"), ("retry-after-ms", "soon")]), Some(1500));
        assert_eq!(millis(&[("retry-after", "Thu, 01 Jan 2026 00:00:07 GMT")]), Some(7000));
        assert_eq!(millis(&[("retry-after", "Wed, 31 Dec 2025 00:00:00 GMT")]), Some(0));
        for nonsense in ["", "-1", "NaN", "inf", "1e300", "tomorrow"] {
            assert_eq!(millis(&[("retry-after", nonsense)]), None, "{nonsense}");
        }
    }

    #[test]
    fn two_retries_and_thirty_seconds_in_all() {
        let granted = |waits: &[u64]| {
            let mut retries = Retries::default();
            waits.iter().take_while(|wait| retries.grant(Duration::from_secs(**wait))).count()
        };
        assert_eq!([granted(&[0, 0, 0]), granted(&[20, 10]), granted(&[20, 11]), granted(&[31])], [2, 2, 1, 0]);
        assert_eq!(granted(&[1, u64::MAX]), 1);
    }
}
