//! Tests against a real cluster, driven with kubectl as a user would. `make test` sets the cluster up and runs them.
//!
//! `api` needs only an API server, and runs the operator and the broker as processes with their own accounts.
//! `e2e` needs pods. `chaos` restarts its cluster's API server, so `make faults` gives it one of its own.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, reason = "a failed helper should fail its test")]

#[path = "../libs/evaluation/tests/suite/inventor.rs"]
mod inventor;
#[path = "../studies/metrics/tests/metrics/server.rs"]
mod prometheus;
mod support;

mod api {
    mod acceptance;
    mod admission;
    mod agents {
        mod approvals;
        mod budgets;
        mod injection;
        mod source;
        mod tools;
    }
    mod audit;
    mod chart;
    mod cli;
    mod connections;
    mod console {
        mod answers;
        mod hostile;
        mod rest;
        mod runs;
        mod tenant;
    }
    mod doctor;
    mod endpoints;
    mod evaluation {
        mod gate;
        mod repeats;
        mod runs;
    }
    mod evidence;
    mod faults;
    mod format_1;
    mod gitops;
    mod identity;
    mod lifecycle;
    mod mcp;
    mod pipelines;
    mod policy;
    mod reports;
    mod routing;
    mod spend;
    mod studies {
        mod history;
        mod repositories;
        mod workloads;
    }
    mod tasks;
    mod telemetry;
    mod triggers;
}

mod chaos;

mod e2e {
    mod agents;
    mod bisect;
    mod console;
    mod evaluation;
    mod evidence;
    mod governance;
    mod install;
    mod main_job;
    mod pod_failures;
    mod pool;
    mod repair;
    mod telemetry;
    mod triggers;
}
