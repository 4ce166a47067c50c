//! Reads evidence from the systems that run CI. The cluster is read with the client that the caller gives.

mod cluster;
mod outcomes;
mod pages;
mod runs;
mod secrets;
mod versions;

pub use cluster::{Cluster, Gathered, SourceError, config_map_source};
pub use pages::each_listed;
pub use runs::{Comparison, describe, failed_container, passed, waiting_for};
pub use secrets::Secrets;
