//! Dependencies at relative paths outside the tree.

use std::fs;
use std::path::Path;

use super::sources;
use crate::repo::fixture::Fixture;
use crate::workspace::copy::Neighbours;

/// The project is `a/b/app`, and each `x` holds its own path.
fn surroundings() -> Fixture {
    Fixture::without_git(&["a/b/near/x", "a/far/x", "farthest/x"].map(|path| (path, path)))
}

#[test]
fn a_copy_stands_as_deep_as_the_paths_climb_and_they_lead_where_they_did() {
    for (manifest, text, place, found) in [
        ("Cargo.toml", "path = \"../near\"", "app", Some(("../near/x", "a/b/near/x"))),
        ("go.mod", "replace x => ../../far\n", "b/app", Some(("../../far/x", "a/far/x"))),
        (
            "d/package.json",
            "\"file:../../../../farthest\"",
            "a/b/app",
            Some(("../../../farthest/x", "farthest/x")),
        ),
        ("mix.exs", "'../../b/near'", "b/app", Some(("../../b/near/x", "a/b/near/x"))),
        ("Gemfile", "'../../b/app/inner'", "b/app", None),
        ("d/Cargo.toml", "'../inner'", "app", None),
        ("Cargo.toml", "'../../missing' '../../'", "app", None),
        ("notes.txt", "../../far", "app", None),
    ] {
        let fixture = surroundings();
        fixture.write(&format!("a/b/app/{manifest}"), text);
        let (original, top) = (fixture.path("a/b/app"), fixture.path("top"));
        let neighbours = Neighbours::of(&original, &sources(&[manifest]));
        assert_eq!(neighbours.place(), Path::new(place), "{text}");
        fs::create_dir_all(top.join(place)).unwrap();
        neighbours.link(&top).unwrap();
        assert!(!top.join(place).is_symlink());
        if let Some((path, expected)) = found {
            assert_eq!(fixture.read(&format!("top/{place}/{path}")), expected);
        }
    }
}

#[test]
fn a_dependencys_own_dependencies_are_followed_and_an_outdated_link_is_replaced() {
    let fixture = surroundings();
    fixture.write("a/b/app/Cargo.toml", "'../near/crate'");
    fixture.write("a/b/near/crate/Cargo.toml", "'../../../far'");
    fixture.write("a/far/Cargo.toml", "'../b/near/crate'");
    fs::create_dir_all(fixture.path("top/b/app")).unwrap();
    std::os::unix::fs::symlink(fixture.path("farthest"), fixture.path("top/far")).unwrap();
    let original = fixture.path("a/b/app");
    Neighbours::of(&original, &sources(&["Cargo.toml"])).link(&fixture.path("top")).unwrap();
    let found = ["top/b/near/x", "top/far/x", "farthest/x"].map(|path| fixture.read(path));
    assert_eq!(found, ["a/b/near/x", "a/far/x", "farthest/x"]);
}
