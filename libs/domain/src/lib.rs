//! The vocabulary and the rules that every part shares. Nothing here does I/O or knows Kubernetes.

pub mod budget;
pub mod digest;
pub mod model;
pub mod money;
pub mod pod;
pub mod reason;
pub mod recommendation;
pub mod routing;
pub mod step;
pub mod text;
