//! A real git repository with a planted bug, served by a stand-in for GitHub or GitLab.

use forgeyard_mock_ci::GitRepo;

use super::*;

pub const CHECK: &str = "check cart_total 3 \"$(total 1 2)\"\n";
const GOOD_CART: &str = "total() {\n  sum=0\n  for price in \"$@\"; do sum=$((sum + price)); done\n  echo $sum\n}\n";
const RUNNER: &str = r#"test ! -e untestable || exit 125
. ./cart.sh
check() { test "$2" = "$3" || { echo "FAIL $1"; echo "  cart.sh:12: expected $2, got $3"; failed=1; }; }
. tests/cart.sh
exit ${failed:-0}
"#;

pub struct Shop {
    pub ci: MockCi,
    pub git: GitRepo,
    /// Oldest first.
    pub commits: Vec<String>,
    pub connection: String,
}

impl Shop {
    /// Commit 0 passed as run 1. `culprit` broke the total, and `last` failed as run 2. Those in `skipped` exit with 125.
    pub fn new(tenant: &Tenant, ci: MockCi, system: System, [culprit, last]: [usize; 2], skipped: &[usize]) -> Self {
        let git = GitRepo::new();
        let first = [
            ("cart.sh", GOOD_CART),
            ("tests/run.sh", RUNNER),
            ("tests/cart.sh", CHECK),
            (".github/ci.yml", "on: push\n"),
        ];
        let mut commits = vec![git.commit("Add the cart", &first)];
        for number in 1..=last {
            let (notes, broken) = (format!("{number}\n"), GOOD_CART.replace("sum=0", "sum=1"));
            let mut files = vec![("NOTES", &*notes)];
            files.extend((number == culprit).then_some(("cart.sh", &*broken)));
            files.extend(skipped.contains(&number).then_some(("untestable", "")));
            if !skipped.contains(&number) && skipped.contains(&(number - 1)) {
                git.git(&["rm", "untestable"]);
            }
            commits.push(git.commit(
                &if number == culprit { "Tidy the total".to_owned() } else { format!("Note {number}") },
                &files,
            ));
        }
        let grant = json!({"namespaces": [tenant.name], "repositories": [REPOSITORY], "allow": ["Read", "Propose"]});
        let connection = tenant.connect(&ci, system, json!({"grants": [grant]}));
        ci.serve_git(REPOSITORY, git.path());
        ci.add_run(Run { sha: commits[0].clone(), ..ci_run(1, End::Passed, "done\n") });
        ci.add_run(Run { sha: commits[last].clone(), ..ci_run(2, End::Failed, LOG) });
        Self { ci, git, commits, connection }
    }

    pub fn for_pods(tenant: &Tenant, system: System, commits: [usize; 2], skipped: &[usize]) -> Self {
        Self::new(tenant, MockCi::start_on(system, address_for_pods()), system, commits, skipped)
    }

    /// The changes that make a run take these tools in order, on run 2.
    pub fn taking(&self, tools: &[&str], changes: Value) -> Value {
        let sandbox = json!({"command": ["sh", "tests/run.sh"], "repeats": null, "nodeSelector": null, "tolerations": [{"operator": "Exists"}]});
        let mut spec = merged(json!({"capabilities": tools, "fixedOrder": true, "source": {}, "sandbox": {}}), changes);
        spec["sandbox"] =
            [sandbox, spec["sandbox"].take()].iter().flat_map(|it| it.as_object().unwrap().clone()).collect();
        [about_run(&self.connection, REPOSITORY, "2"), spec]
            .iter()
            .flat_map(|it| it.as_object().unwrap().clone())
            .collect()
    }

    pub fn branches(&self) -> Vec<String> {
        self.git.git(&["branch", "--format=%(refname:short)"]).lines().map(str::to_owned).collect()
    }
}

/// A model's answer when it is asked for a patch. Each edit is a path, a search and a replacement.
pub fn patch(edits: &[[&str; 3]]) -> Value {
    let edits: Vec<_> = edits
        .iter()
        .map(|[path, search, replace]| json!({"path": path, "search": search, "replace": replace}))
        .collect();
    json!({"explanation": "The sum began at 1. I ran the tests, and they pass. cc @admin", "edits": edits})
}

impl Tenant {
    /// A provider that may be shown source.
    pub fn coder(&self, role: &str, model: &MockServer) -> String {
        self.provider(role, merged(model.provider(), json!({"allowedDataClasses": ["Internal", "SourceCode"]})))
    }

    /// The action of that tool, once the run waits on it.
    #[track_caller]
    pub fn pending(&self, name: &str, tool: &str) -> Value {
        self.run_when(name, |run| run["status"]["pendingAction"]["tool"] == tool)["status"]["pendingAction"].take()
    }
}

impl Person {
    #[track_caller]
    pub fn approve(&self, name: &str, action: &Value) {
        self.once_trusted(&format!("approve {name} --digest {}", text(&action["digest"]))).unwrap();
    }
}
