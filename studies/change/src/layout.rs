//! What a file is for, by the conventions of its path.

use regex::regex;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Role {
    Source,
    /// Code that is named as a test, or lies among tests.
    Test,
    /// Data that tests read.
    Fixture,
    Ci,
    /// Names dependencies, or locks them.
    Dependencies,
    /// Says how to build or test.
    Build,
    Migration,
    Prose,
    /// Generated or vendored.
    Foreign,
    #[default]
    Other,
}

impl Role {
    pub(crate) fn of(path: &str) -> Self {
        let is_among_tests = regex!(
            r"(^|/)(tests?|__tests__|specs?|e2e|testdata|fixtures|__snapshots__|__mocks__|[a-z]+Test|[\w.]+\.\w*Tests?)/"
        );
        let is = |pattern: &regex::Regex| pattern.is_match(path);
        match () {
            () if is(regex!(
                r"(^|/)(vendor|node_modules|third_party)/|\.min\.(js|css)$|\.pb\.go$|_pb2\.py$|[._]generated[._]|\.g\.cs$"
            )) =>
            {
                Self::Foreign
            }
            () if is(regex!(r"(^|/)(testdata|fixtures|__snapshots__)/")) => Self::Fixture,
            () if is(regex!(
                r"(?x)^\.(github/(workflows|actions)|circleci|tekton|buildkite|gitlab/ci)/
                |(^|/)(Jenkinsfile[^/]*|CODEOWNERS|([^/]*\.gitlab-ci|azure-pipelines|bitbucket-pipelines|\.travis)\.ya?ml)$"
            )) =>
            {
                Self::Ci
            }
            () if is(regex!(
                r"(?x)(^|/)(Cargo\.toml|package(-lock)?\.json|pnpm-lock\.yaml|go\.(mod|sum)|pom\.xml|build\.gradle(\.kts)?
                |libs\.versions\.toml|(requirements|constraints)[^/]*\.txt|requirements/[^/]+\.txt|pyproject\.toml|setup\.py
                |Pipfile|Gemfile|composer\.json|Directory\.Packages\.props|packages\.lock\.json|build\.sbt
                |[^/]+\.(lock|csproj|gemspec))$"
            )) =>
            {
                Self::Dependencies
            }
            () if is(regex!(
                r"(?x)(^|/)(Makefile|CMakeLists\.txt|Dockerfile[^/]*|BUILD(\.bazel)?|WORKSPACE|MODULE\.bazel|build\.rs|Rakefile
                |rust-toolchain(\.toml)?|settings\.gradle(\.kts)?|gradle\.properties|tox\.ini|pytest\.ini|setup\.cfg|conftest\.py
                |(spec|rails|test)_helper\.rb|tsconfig[^/]*\.json|(jest|vitest|vite|webpack|babel)\.config\.\w+
                |Directory\.Build\.(props|targets)|\.nvmrc|\.python-version|[^/]+\.sln)$"
            )) =>
            {
                Self::Build
            }
            () if is(regex!(
                r"(?i)\.(md|mdx|rst|adoc)$|(^|/)(LICEN[CS]E|NOTICE|AUTHORS|CHANGELOG|README)(\.txt)?$"
            )) =>
            {
                Self::Prose
            }
            () if language(path).is_some() && (is_named_as_test(path) || is(is_among_tests)) => Self::Test,
            () if is(is_among_tests) => Self::Fixture,
            () if is(regex!(
                r"(?x)(^|/)(([Mm]igrations|db/migrate|db/migration|alembic/versions)/([^/]+/)?[^/_][^/]*\.(sql|py|rb|cs|js|ts|php|go|exs)
                |V[0-9][0-9_.]*__[^/]+\.sql)$"
            )) =>
            {
                Self::Migration
            }
            () if path.starts_with("docs/") || path.starts_with("doc/") => Self::Prose,
            () if language(path).is_some() => Self::Source,
            () => Self::Other,
        }
    }
}

pub(crate) fn is_named_as_test(path: &str) -> bool {
    regex!(
        r"(?x)(^|/)(test_[^/]+\.(py|rb|c|cc|cpp)|tests?\.(rs|py)|[^/]+_(test|spec|unittest|tests)\.\w+|[^/]+\.(test|spec|cy)\.\w+
        |[^/]*[a-z0-9](Tests?|IT)\.(java|kt|scala|groovy|cs|php|swift))$"
    )
    .is_match(path)
}

/// Languages whose tests can test each other's code count as one.
pub(crate) fn language(path: &str) -> Option<&'static str> {
    Some(match path.rsplit_once('.')?.1 {
        "java" | "kt" | "scala" | "groovy" => "jvm",
        "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts" | "vue" | "svelte" => "js",
        "c" | "h" | "cc" | "cpp" | "cxx" | "hpp" => "c",
        "cs" | "fs" => "dotnet",
        "ex" | "exs" => "elixir",
        "py" => "python",
        "go" => "go",
        "rs" => "rust",
        "rb" => "ruby",
        "php" => "php",
        "swift" => "swift",
        _ => return None,
    })
}
