//! Tasks and agent runs, with faults between them. The seed fixes the work and the faults, though not how they interleave.

mod faults;
mod promises;
mod work;

use std::{env, thread::sleep, time::Duration};

use fastrand::Rng;
use strum::VariantArray;

use self::{
    faults::{Fault, Parts},
    promises::Witness,
    work::Work,
};

/// Between two faults.
const AT_A_TIME: usize = 5;

fn setting(name: &str) -> String {
    env::var(format!("FORGEYARD_TEST_{name}")).expect("run this test with `make faults`")
}

#[test]
#[ignore = "needs a cluster of its own"]
fn no_run_of_faults_breaks_a_promise() {
    let (mut random, count) = (Rng::with_seed(setting("SEED").parse().unwrap()), setting("COUNT").parse().unwrap());
    let mut parts = Parts::start();
    let (mut work, mut witness, mut due) = (Work::new(), Witness::default(), Vec::new());
    for first in (0..count).step_by(AT_A_TIME) {
        if due.is_empty() {
            due = Fault::VARIANTS.to_vec();
            random.shuffle(&mut due);
        }
        let fault = due.remove(0);
        // Otherwise the models would answer too soon for a fault to find a call in flight.
        if random.bool() {
            work.models().for_each(|model| model.hold());
        }
        work.submit(first..first + AT_A_TIME, &mut random);
        sleep(Duration::from_millis(random.u64(..1500)));
        eprintln!("{first}: {fault:?}");
        parts.suffer(fault, &mut work);
        witness.look(&work);
    }
    parts.mend(&work);
    promises::check(&mut parts, &work, witness);
}
