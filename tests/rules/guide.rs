//! The guide's pages are read as files and in rustdoc, so their links must work in both.

use std::fs;

#[test]
fn every_page_is_in_rustdoc_and_every_link_between_pages_works_there_too() {
    let in_rustdoc = include_str!("../../breaker-runtime/src/guide.rs");
    let pages = fs::read_dir("../breaker-runtime/docs").unwrap().map(|entry| entry.unwrap().path());
    for path in pages.filter(|path| path.extension().is_some_and(|it| it == "md")) {
        let name = path.file_name().unwrap().to_str().unwrap();
        for list in [
            in_rustdoc,
            concat!(include_str!("../docs.rs"), include_str!("../gateway/docs.rs")),
            include_str!("../../README.md"),
        ] {
            assert!(list.contains(name), "{name} is not listed everywhere");
        }
        let page = fs::read_to_string(&path).unwrap();
        assert!(!page.contains(".md)") && !page.contains("](.."), "{name} has an inline link");
        let links = page.lines().filter_map(|line| line.strip_prefix('[')?.split_once("]: "));
        for (label, target) in links {
            assert!(in_rustdoc.contains(&format!("[{label}]: crate::")), "{name}: {label}");
            assert!(fs::exists(path.with_file_name(target.split('#').next().unwrap())).unwrap());
        }
    }
}
