use forgeyard_domain::recommendation::Cause;

pub(crate) fn blame(_line: &str) -> Option<Cause> {
    None
}
