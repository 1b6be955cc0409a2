#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| turntrace_fuzz::traffic(bytes));
