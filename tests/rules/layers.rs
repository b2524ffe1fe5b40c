//! The runtime's layers import in the order that the architecture page states.

use std::{fs, path::Path};

fn source_of(path: &Path) -> String {
    match fs::read_dir(path) {
        Ok(folder) => folder.map(|entry| source_of(&entry.unwrap().path())).collect(),
        // Unit tests may reach anywhere.
        Err(_) if path.to_string_lossy().ends_with("_tests.rs") => String::new(),
        Err(_) => fs::read_to_string(path).unwrap(),
    }
}

#[test]
fn no_layer_imports_from_above_and_the_core_names_no_feature() {
    let (_, table) =
        include_str!("../../breaker-runtime/ARCHITECTURE.md").split_once("| Layer |").unwrap();
    let layers: Vec<_> = table
        .lines()
        .filter_map(|row| row.strip_prefix("| `")?.split_once("/`"))
        .map(|it| it.0)
        .collect();
    assert_eq!(layers.len(), 8);
    for (depth, layer) in layers.iter().enumerate().skip(1) {
        let source = source_of(&Path::new("../breaker-runtime/src").join(layer));
        let code: String = source.lines().filter(|it| !it.trim().starts_with("//")).collect();
        assert!(*layer == "environment" || !code.contains("feature ="), "{layer}");
        for path in code.split("crate::").skip(1) {
            let modules = match path.strip_prefix('{') {
                Some(list) => list.split(['}', '{']).next().unwrap().split(',').collect(),
                None => vec![path],
            };
            let ends_name = |c: char| c != '_' && !c.is_alphanumeric();
            for module in modules.iter().map(|it| it.trim().split(ends_name).next().unwrap()) {
                let is_below = module == "sync" || layers[depth..].contains(&module);
                assert!(is_below, "{layer} imports {module}");
            }
        }
    }
}
