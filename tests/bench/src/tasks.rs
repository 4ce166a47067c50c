//! Latency, bursts and memory, with a model that answers at once. One tenant has all the tasks, which is the hardest case.

use std::ops::Range;

use forgeyard_rig::{Installation, MockServer, Tenant, good_answer, merged, until};
use serde_json::{Map, Value, json};
use tokio::runtime::Runtime;

use crate::{
    load::Load,
    meters::{api_calls, cpu_ms, median, peak_mib, rounded},
};

const ROUNDS: usize = 3;
const IN_TURN: usize = 100;
const BURST: usize = 1000;

struct Bench {
    installation: Installation,
    runtime: Runtime,
    load: Load,
    /// How many tasks there are.
    made: usize,
    /// Of a task that has been answered. The floor writes the same.
    status: Value,
}

pub(crate) fn measure() -> Value {
    let (installation, tenant, model) = (Installation::start(), Tenant::new(), MockServer::saying(good_answer()));
    tenant.route(&[&tenant.provider("model", model.provider())]);
    let runtime = Runtime::new().unwrap();
    let load = runtime.block_on(Load::new(&tenant.name));
    let mut bench = Bench { installation, load, runtime, made: 0, status: Value::Null };
    // Deleting its tasks one by one would take longer than all the rest, and the cluster is thrown away.
    std::mem::forget(tenant);

    let rounds: Vec<_> = (0..ROUNDS).map(|_| bench.round()).inspect(|round| eprintln!("{round}")).collect();
    let all =
        |pointer: &str| rounds.iter().map(|it| it.pointer(pointer).unwrap().as_f64().unwrap()).collect::<Vec<_>>();
    let large = bench.burst(BURST * 10);
    let finished = bench.made;
    bench.restart();
    let restarted = bench.burst(BURST)["operatorMiB"].as_f64().unwrap();
    let large_ratio = large["perSecond"].as_f64().unwrap() / bench.floor_rate(BURST * 10);
    json!({
        "latencyRatio": median(all("/latencyRatio")),
        "burstRatio": median(all("/burstRatio")),
        "operatorMiB": all("/burst/operatorMiB").into_iter().fold(restarted, f64::max),
        "brokerMiB": all("/burst/brokerMiB").into_iter().fold(0.0, f64::max),
        "growth": rounded(median(all("/burstRatio")) / large_ratio),
        "apiCallsPerTask": median(all("/burst/apiCallsPerTask")),
        "finishedTasks": finished,
        "rounds": rounds,
        "largeBurst": merged(large, json!({"burstRatio": rounded(large_ratio)})),
    })
}

impl Bench {
    /// Ours and then the floor, so that both meet the same machine and the same number of objects.
    fn round(&mut self) -> Value {
        let numbers = self.with_logs(IN_TURN);
        let (times, status) = self.runtime.block_on(self.load.in_turn(numbers));
        let (latency, burst) = (median(times), self.burst(BURST));
        self.status = status;

        let (floor_rate, few) = (self.floor_rate(BURST), self.numbers(IN_TURN));
        let floor_latency = median(self.runtime.block_on(self.load.floor_in_turn(few, &self.status)));
        self.restart();
        json!({
            "latencyRatio": rounded(latency / floor_latency),
            "burstRatio": rounded(burst["perSecond"].as_f64().unwrap() / floor_rate),
            "latencyMs": rounded(latency * 1000.0),
            "floor": {"latencyMs": rounded(floor_latency * 1000.0), "perSecond": rounded(floor_rate)},
            "burst": burst,
        })
    }

    /// Leaves the operator and the broker stopped.
    fn floor_rate(&mut self, count: usize) -> f64 {
        (self.installation.operator, self.installation.broker) = (None, None);
        let numbers = self.numbers(count);
        count as f64 / self.runtime.block_on(self.load.floor_burst(numbers, &self.status))
    }

    fn burst(&mut self, count: usize) -> Value {
        let numbers = self.with_logs(count);
        let Installation { operator, broker, .. } = &self.installation;
        let before = (cpu_ms(operator), cpu_ms(broker), api_calls());
        let seconds = self.runtime.block_on(self.load.burst(numbers));
        let each = |total: f64| rounded(total / count as f64);
        let mut calls = api_calls();
        calls.iter_mut().for_each(|(name, calls)| *calls -= before.2.get(name).unwrap_or(&0.0));
        let common = calls.iter().filter(|(_, calls)| each(**calls) >= 0.05);
        let figures = json!({
            "perSecond": rounded(count as f64 / seconds),
            "operatorMiB": peak_mib(operator),
            "brokerMiB": peak_mib(broker),
            "operatorCpuMsPerTask": each(cpu_ms(operator) - before.0),
            "brokerCpuMsPerTask": each(cpu_ms(broker) - before.1),
            "apiCallsPerTask": each(calls.values().sum()),
        });
        let by_name: Map<_, _> = common.map(|(name, calls)| (name.clone(), each(*calls).into())).collect();
        merged(figures, json!({"apiCalls": by_name}))
    }

    /// Returns once both have listed every task, and the operator has answered some more.
    fn restart(&mut self) {
        let sweeps = |installation: &Installation| installation.logs().matches("swept the store").count();
        let swept = sweeps(&self.installation);
        self.installation.start_broker();
        self.installation.crash_operator();
        until(|| sweeps(&self.installation), |count| *count > swept);
        let numbers = self.with_logs(IN_TURN / 5);
        self.runtime.block_on(self.load.in_turn(numbers));
    }

    fn numbers(&mut self, count: usize) -> Range<usize> {
        self.made += count;
        self.made - count..self.made
    }

    fn with_logs(&mut self, count: usize) -> Range<usize> {
        let numbers = self.numbers(count);
        self.runtime.block_on(self.load.write_logs(numbers.clone()));
        numbers
    }
}
