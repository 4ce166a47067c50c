//! Reading what a process and the API server have done so far.

use std::{collections::BTreeMap, fs, time::Instant};

use forgeyard_rig::{Process, kubectl};

/// Linux counts a process's time in hundredths of a second.
const TICK_MS: f64 = 10.0;

fn proc(process: &Option<Process>, file: &str) -> String {
    fs::read_to_string(format!("/proc/{}/{file}", process.as_ref().unwrap().id())).unwrap()
}

/// The most that has ever been resident, the program's own code included.
pub(crate) fn peak_mib(process: &Option<Process>) -> f64 {
    let status = proc(process, "status");
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    rounded(line.trim_end_matches("kB").trim().parse::<f64>().unwrap() / 1024.0)
}

pub(crate) fn cpu_ms(process: &Option<Process>) -> f64 {
    let stat = proc(process, "stat");
    let user_and_system = stat.rsplit(") ").next().unwrap().split(' ').skip(11).take(2);
    user_and_system.map(|ticks| ticks.parse::<f64>().unwrap() * TICK_MS).sum()
}

/// The API server's own counts, by such names as `PATCH aitasks/status`.
pub(crate) fn api_calls() -> BTreeMap<String, f64> {
    let mut calls = BTreeMap::new();
    for line in kubectl("get --raw /metrics").lines().filter(|line| line.starts_with("apiserver_request_total{")) {
        let label = |name: &str| line.split(&format!(",{name}=\"")).nth(1).unwrap().split('"').next().unwrap();
        let name = format!("{} {}/{}", label("verb"), label("resource"), label("subresource"));
        let count: f64 = line.rsplit(' ').next().unwrap().parse().unwrap();
        *calls.entry(name.trim_end_matches('/').to_owned()).or_default() += count;
    }
    calls
}

pub(crate) fn seconds(work: impl FnOnce()) -> f64 {
    let started = Instant::now();
    work();
    started.elapsed().as_secs_f64()
}

pub(crate) fn median(mut figures: Vec<f64>) -> f64 {
    figures.sort_by(f64::total_cmp);
    figures[figures.len() / 2]
}

pub(crate) fn rounded(figure: f64) -> f64 {
    (figure * 100.0).round() / 100.0
}
