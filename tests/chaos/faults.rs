//! What goes wrong. A fault that lasts is mended only after the next one, so that faults overlap.

use std::{fs, io, path::PathBuf, process::Command, sync::atomic::Ordering};

use serde_json::Value;

use super::{setting, work::Work};
use crate::support::*;

#[derive(Clone, Copy, Debug, strum::VariantArray)]
pub(super) enum Fault {
    KillOperator,
    KillBroker,
    HandOverLease,
    RestartApiServer,
    DeleteInferencePods,
    HangModels,
    GarbleModels,
    FillStore,
    DeleteTenant,
}

pub(super) struct Parts {
    pub(super) installation: Installation,
    /// They share a lease.
    pub(super) operators: Vec<Process>,
    lease: String,
    /// A small file system, with the store on it.
    disk: PathBuf,
    pods_deleted: usize,
    brokers_killed: usize,
}

impl Parts {
    pub(super) fn start() -> Self {
        let (mut installation, disk) = (Installation::start(), PathBuf::from(setting("DISK")));
        (installation.operator, installation.store) = (None, format!("--store {}", disk.join("store").display()));
        installation.start_broker();
        let (operators, lease) = (Vec::new(), new_lease());
        let mut parts = Self { installation, operators, lease, disk, pods_deleted: 0, brokers_killed: 0 };
        parts.revive();
        parts
    }

    pub(super) fn suffer(&mut self, fault: Fault, work: &mut Work) {
        match fault {
            Fault::KillOperator => drop(self.leader()),
            Fault::KillBroker => self.kill_broker(work),
            Fault::HandOverLease => self.leader().terminate(),
            Fault::RestartApiServer => {
                drop(run(Command::new(setting("LOCAL_CLUSTER")).arg("restart-api"), "").unwrap())
            }
            Fault::DeleteInferencePods => self.delete_pods(work),
            Fault::DeleteTenant => work.replace_a_tenant(),
            Fault::HangModels | Fault::GarbleModels | Fault::FillStore => {}
        }
        self.mend(work);
        match fault {
            Fault::HangModels => work.models().for_each(MockServer::hold),
            Fault::GarbleModels => work.is_garbled.store(true, Ordering::SeqCst),
            Fault::FillStore => {
                let filled = io::copy(&mut io::repeat(0), &mut fs::File::create(self.disk.join("filler")).unwrap());
                assert_eq!(filled.unwrap_err().kind(), io::ErrorKind::StorageFull);
            }
            _ => {}
        }
    }

    pub(super) fn mend(&mut self, work: &Work) {
        work.is_garbled.store(false, Ordering::SeqCst);
        work.models().for_each(MockServer::release);
        fs::write(self.disk.join("filler"), "").unwrap();
        self.revive();
    }

    /// As a kubelet would. An operator that has lost its lease exits.
    pub(super) fn revive(&mut self) {
        self.operators.retain_mut(|operator| !operator.has_exited());
        while self.operators.len() < 2 {
            self.operators.push(self.installation.another_operator(&self.lease));
        }
        assert!(!self.installation.broker.as_mut().unwrap().has_exited(), "the broker stopped by itself");
    }

    /// Waits for one to lead.
    fn leader(&mut self) -> Process {
        let find = |parts: &mut Self| {
            parts.revive();
            let lease = get(&format!("lease/{} -n {INSTALL}", parts.lease));
            let holder = text(&lease["spec"]["holderIdentity"]);
            parts.operators.iter().position(|operator| holder.starts_with(&format!("{}_", operator.host)))
        };
        let position = until(|| find(self), Option::is_some).unwrap();
        self.operators.remove(position)
    }

    /// In turn in the middle of a call, which chance alone can miss, and at whatever it is doing.
    fn kill_broker(&mut self, work: &Work) {
        self.brokers_killed += 1;
        if self.brokers_killed % 2 == 1 {
            self.mend(work);
            work.models().for_each(MockServer::hold);
            let calls = || work.models().map(|model| model.requests().len()).sum::<usize>();
            let (name, before) = (format!("work-{}", 9000 + self.brokers_killed), calls());
            work.ask_the_advisor(&name);
            let look = || (calls(), work.tenants[0].get(&format!("aitask/{name}")));
            until(look, |(calls, task)| *calls > before || has_ended(task));
        }
        self.installation.start_broker();
    }

    /// In turn as a pod starts and once it serves.
    fn delete_pods(&mut self, work: &Work) {
        // The question has to be put, and the history that it is about written, before a pod is wanted.
        self.mend(work);
        self.pods_deleted += 1;
        let (name, is_late) = (format!("pods-{}", self.pods_deleted), has_pods() && self.pods_deleted % 2 == 1);
        work.ask_a_pod(&name);
        let is_due = |pod: &Value| !is_late || condition(pod, "Ready")["status"] == "True";
        let look = || (work.pods(), work.tenants[0].get(&format!("aitask/{name}")));
        let (pods, _) = until(look, |(pods, task)| pods.iter().any(is_due) || has_ended(task));
        for pod in pods {
            kubectl(&format!(
                "delete pod {} -n {MODELS} --ignore-not-found --now --wait=false",
                text(&pod["metadata"]["name"])
            ));
        }
    }
}
