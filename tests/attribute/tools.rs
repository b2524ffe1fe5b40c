//! The attribute leaves users their coverage reports, their edition and their lints.

use crate::common::*;
use breaker_runtime::circuit_breaker;
use std::{fs, path::Path, process::Command};

/// Compiles `source` as a library against the runtime, and gives rustc's output.
fn rustc(edition: &str, source: &str, flags: &[&str]) -> Result<String, String> {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("tools");
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "-q", "--locked", "-p", "breaker-runtime", "--target-dir"]).arg(&folder);
    assert!(cargo.status().unwrap().success());

    let scratch = tempfile::tempdir().unwrap();
    fs::write(scratch.path().join("lib.rs"), source).unwrap();
    let runtime = folder.join("debug/libbreaker_runtime.rlib");
    let output = Command::new(Path::new(env!("CARGO")).with_file_name("rustc"))
        .current_dir(&scratch)
        .args(["lib.rs", "--crate-type=lib", "--emit=mir=-", "-Dwarnings", "--edition", edition])
        .arg(format!("--extern=breaker_runtime={}", runtime.display()))
        .arg(format!("-Ldependency={}", folder.join("debug/deps").display()))
        .args(flags)
        .output()
        .unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

#[test]
fn each_branch_of_a_body_has_its_own_coverage_counter() {
    for head in ["fn f(n: u8) -> std::io::Result<u8>", "async fn f(n: u8) -> std::io::Result<u8>"] {
        let body = "{\n if n > 1 {\n return Ok(1);\n }\n Ok(2)\n}";
        let source = format!("#[breaker_runtime::circuit_breaker]\npub {head} {body}");
        let mir = rustc("2024", &source, &["-Cinstrument-coverage"]).unwrap();
        for line in [3, 4, 6] {
            let is_covered =
                |it: &str| it.contains("coverage Code") && it.contains(&format!("lib.rs:{line}:"));
            assert!(mir.lines().any(is_covered), "line {line} of {head}");
        }
    }
}

#[test]
fn the_return_type_is_read_in_the_users_edition() {
    let guarded = "#[breaker_runtime::circuit_breaker(fallback = |_| unreachable!())] pub fn get()";
    for (edition, before, rest) in [
        (
            "2021",
            "pub mod gen { pub struct Reply; }",
            "-> std::io::Result<gen::Reply> { Ok(gen::Reply) }",
        ),
        (
            "2018",
            "#![allow(bare_trait_objects)]",
            "-> Result<u32, Box<std::error::Error>> { Ok(1) }",
        ),
        (
            "2015",
            "extern crate breaker_runtime; pub type Result<T> = std::io::Result<T>;",
            "-> ::Result<u32> { Ok(1) }",
        ),
    ] {
        rustc(edition, &format!("{before} {guarded} {rest}"), &[])
            .unwrap_or_else(|error| panic!("{error}"));
    }
    let typo = "extern crate breaker_runtime; #[breaker_runtime::circuit_breaker(treshold = 3)] pub fn f() {}";
    assert!(rustc("2015", typo, &[]).unwrap_err().contains("did you mean `threshold = 3`?"));
}

#[test]
#[deny(unused_assignments, unused_variables)]
fn a_write_that_only_drop_reads_raises_no_warning() {
    struct Lease(bool);

    impl Drop for Lease {
        fn drop(&mut self) {
            assert!(!self.0);
        }
    }

    impl Lease {
        #[circuit_breaker]
        async fn release(mut self) -> Reply<()> {
            self.0 = false;
            Ok(())
        }

        #[circuit_breaker]
        fn release_now(mut self) -> Reply<()> {
            self.0 = false;
            Ok(())
        }

        #[circuit_breaker]
        async fn release_other(mut other: Self) -> Reply<()> {
            other.0 = false;
            Ok(())
        }
    }

    let released = [pollster::block_on(Lease(true).release()), Lease(true).release_now()];
    assert!(released.iter().all(Result::is_ok));
    assert_eq!(pollster::block_on(Lease::release_other(Lease(true))), Ok(()));
}
