//! Resources that were stored in format 1 are still taken whole by the API server, with today's CRDs.

use serde_json::{Value, json};

use crate::support::*;

#[test]
#[ignore = "needs a cluster"]
fn the_api_server_keeps_every_field_of_the_sample_resources() {
    let tenant = Tenant::not_enabled();
    let sample: Value =
        serde_json::from_slice(&std::fs::read(root().join("tests/format-1/resources.json")).unwrap()).unwrap();
    for stored in items(&sample["items"]) {
        let (kind, name) = (text(&stored["kind"]), &tenant.name);
        // Only its maker can create a decision.
        let maker = stored["spec"]["by"]["user"].as_str().unwrap_or("admin");
        try_kubectl(
            &format!("create -n {name} --as {maker} --as-group system:masters -f -"),
            &resource(kind, name, stored["spec"].clone()).to_string(),
        )
        .unwrap();
        let patch =
            format!("patch {kind} {name} -n {name} --subresource status --type merge --patch-file /dev/stdin -o json");
        let written = try_kubectl(&patch, &json!({"status": stored["status"]}).to_string()).unwrap();
        let written: Value = serde_json::from_str(&written).unwrap();
        kubectl(&format!("delete {kind} {name} -n {name}"));
        assert_eq!((&written["spec"], &written["status"]), (&stored["spec"], &stored["status"]));
    }
}
