//! A model's edits, through the guard. The input is each edit's path, search and replacement, with a NUL after each.

use std::sync::LazyLock;

use flate2::{Compression, write::GzEncoder};
use forgeyard_domain::repair::Edit;
use forgeyard_evidence::Redactor;
use forgeyard_repair::{Denied, Guard, Part, Tree};

const FILES: [(&str, &str); 5] = [
    ("cart.sh", "total() {\r\n  sum=1 # für\r\n}"),
    (
        "src/lib.rs",
        "fn sum() -> u8 { 1 }\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn é() { assert!(true); }\n}\n",
    ),
    ("tests/test_cart.py", "def test_total():\n    assert total() == 3\n"),
    ("package.json", "{\n  \"scripts\": {\"test\": \"jest\"}\n}\n"),
    (".github/workflows/ci.yml", "on: push\n"),
];

static TREE: LazyLock<Tree> = LazyLock::new(|| {
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::none()));
    for (path, text) in FILES {
        let mut header = tar::Header::new_gnu();
        header.set_size(text.len() as u64);
        header.set_mode(0o644);
        archive.append_data(&mut header, format!("repository/{path}"), text.as_bytes()).unwrap();
    }
    Tree::new(archive.into_inner().unwrap().finish().unwrap()).unwrap()
});
static DENIED: LazyLock<Denied> = LazyLock::new(|| Denied::new([], false).unwrap());

pub fn run(data: &[u8]) {
    let text = String::from_utf8_lossy(data);
    let fields: Vec<_> = text.split('\0').map(str::to_owned).collect();
    let edits = fields.as_chunks().0.iter().cloned().map(|[path, search, replace]| Edit { path, search, replace });
    let guard = Guard { denied: &DENIED, command: &["npm".into(), "test".into()], redactor: &Redactor::default() };
    let Ok(Ok(patch)) = guard.check(&TREE, &edits.collect::<Vec<_>>()) else { return };
    for file in [Part::Whole, Part::Fix, Part::Tests].into_iter().flat_map(|part| patch.files(part)) {
        let is_barred = |part: &str| ["", "..", ".git"].contains(&&*part.to_lowercase());
        assert!(!file.path.split('/').any(is_barred) && !file.path.starts_with(".github/workflows/"), "{}", file.path);
    }
}

pub fn seeds() -> Vec<Vec<u8>> {
    let edits = FILES.map(|(path, text)| format!("{path}\0{}\0changed\n\0", text.lines().next().unwrap()));
    let new = "tests/test_new.py\0\0def test_new():\n    assert total()\n\0".to_owned();
    edits.into_iter().map(|edit| edit + &new).map(String::into_bytes).collect()
}
