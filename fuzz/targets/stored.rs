#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| forgeyard_fuzz::stored::run(data));
