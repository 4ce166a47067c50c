//! The terms that retrieval compares: the stems of words, and whole names such as CrashLoopBackOff.

use std::{
    collections::{HashMap, HashSet},
    sync::LazyLock,
};

use regex::regex;

use crate::words::{is_filler, stem};

/// The words in each group stand for one another.
const SYNONYMS: [&str; 23] = [
    "disk filesystem storage",
    "volume pvc pv",
    "full fill space exhausted",
    "memory mem ram oom",
    "certificate cert tls ssl x509",
    "expire expiry",
    "down unreachable unavailable offline dead",
    "slow latency sluggish",
    "fail failure",
    "crash crashloop die dying",
    "stuck hang stall",
    "rollout deploy deployment release",
    "database db",
    "job cronjob",
    "postgres postgresql",
    "kubernetes kube k8s",
    "config configuration",
    "node machine host",
    "autoscaler hpa autoscaling",
    "max maxed maximum",
    "clock ntp",
    "skew drift",
    "api apiserver",
];
/// They are in most runbooks, or say nothing of what is wrong, so they make no match by themselves.
const COMMON: &str = "pod container kubernetes cluster service app application alert runbook error fail problem issue \
                      check get run work use high low down up out off back not no too many much new time keep help fix \
                      need broken wrong now today start status state server name default go show see look make way \
                      seem happen since after before every can't cannot won't doesn't don't isn't aren't almost fire \
                      firing code exit exited last next readme index step production prod over more only such night";

static CANONICAL: LazyLock<HashMap<String, String>> = LazyLock::new(|| {
    let group = |group: &'static str| {
        let first = stem(group.split(' ').next().unwrap_or_default());
        group.split(' ').map(move |word| (stem(word), first.clone()))
    };
    SYNONYMS.into_iter().flat_map(group).collect()
});
static COMMON_TERMS: LazyLock<HashSet<String>> = LazyLock::new(|| COMMON.split(' ').map(term).collect());

fn term(word: &str) -> String {
    let stem = stem(word);
    CANONICAL.get(&stem).cloned().unwrap_or(stem)
}

pub(super) fn is_common(term: &str) -> bool {
    COMMON_TERMS.contains(term) || term.bytes().all(|byte| byte.is_ascii_digit()) && term.len() != 3
}

#[derive(Clone)]
pub(super) struct Term {
    pub(super) key: String,
    pub(super) written: String,
    /// A word made of several, such as an alert's name or a Kubernetes reason.
    pub(super) is_name: bool,
}

/// Works out each word's terms once.
#[derive(Default)]
pub(super) struct Terms(HashMap<String, Vec<Term>>);

impl Terms {
    pub(super) fn each(&mut self, text: &str, mut visit: impl FnMut(&Term)) {
        // A link's address would add its site's words to every runbook.
        for word in regex!(r"https?://\S+|[\p{L}\p{N}]+(?:'t)?").find_iter(text).map(|found| found.as_str()) {
            if word.contains(':') || word.len() > 80 {
                continue;
            }
            match self.0.get(word) {
                Some(known) => known.iter().for_each(&mut visit),
                None => self.0.entry(word.to_owned()).or_insert(of(word)).iter().for_each(&mut visit),
            }
        }
    }
}

fn of(word: &str) -> Vec<Term> {
    let letters: Vec<_> = word.char_indices().collect();
    let is_lower = |at: usize| letters.get(at).is_some_and(|(_, c)| c.is_lowercase());
    // The s of PVCs begins no word.
    let begins =
        |at: &usize| letters[*at].1.is_uppercase() && (is_lower(at - 1) || is_lower(at + 1) && is_lower(at + 2));
    let cuts: Vec<_> =
        [0].into_iter().chain((1..letters.len()).filter(begins).map(|at| letters[at].0)).chain([word.len()]).collect();
    let parts = cuts.windows(2).map(|cut| &word[cut[0]..cut[1]]);
    let whole = (cuts.len() > 2).then_some((word, true));
    let one = |(written, is_name): (&str, bool)| {
        let lower = written.to_lowercase();
        (lower.chars().count() > 1 && !is_filler(&lower)).then(|| Term {
            key: term(&lower),
            written: written.to_owned(),
            is_name,
        })
    };
    whole.into_iter().chain(parts.map(|part| (part, false))).filter_map(one).collect()
}
