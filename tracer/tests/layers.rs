//! Holds the imports of `src` against the map in docs/architecture.md. Tests may use anything.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use syn::visit::{self, Visit};
use syn::{Attribute, Item, UseTree, Visibility};

/// Each folder, and those that it may use. All but `facts` may also use any of the [`HELPERS`].
const LAYERS: &[(&str, &str)] = &[
    ("facts", "paths redact"),
    ("journal", "facts"),
    ("capture", "facts"),
    ("agents", "facts"),
    ("host", "facts"),
    ("contents", "facts host"),
    ("collector", "facts journal capture agents host contents"),
    ("receipt", "facts"),
    ("claims", "facts receipt"),
    ("report", "facts journal agents host contents collector receipt claims"),
    ("render", "facts host contents receipt claims report"),
    ("export", "facts journal host receipt report render"),
    (
        "cli",
        "facts journal capture agents host contents collector receipt claims report render export",
    ),
];

/// These know nothing of recordings, and use only each other.
const HELPERS: &str = "console error log paths redact";

/// A module's path from the crate's root.
type Name = Vec<String>;

#[derive(Default)]
struct Module {
    children: Vec<String>,
    /// What each imported name stands for, as it is written.
    imports: BTreeMap<String, Name>,
    /// The paths that it uses. Handing a name on with `pub use` is no use of it.
    uses: Vec<Name>,
}

impl Module {
    fn import(&mut self, mut path: Name, tree: &UseTree, is_use: bool) {
        let (last, alias) = match tree {
            UseTree::Path(it) => {
                path.push(it.ident.to_string());
                return self.import(path, &it.tree, is_use);
            }
            UseTree::Group(it) => {
                return it.items.iter().for_each(|it| self.import(path.clone(), it, is_use));
            }
            UseTree::Name(it) => (it.ident.to_string(), None),
            UseTree::Rename(it) => (it.ident.to_string(), Some(it.rename.to_string())),
            UseTree::Glob(_) => return self.uses.push(path),
        };
        path.extend((last != "self").then_some(last));
        self.imports.insert(alias.unwrap_or(path.last().unwrap().clone()), path.clone());
        self.uses.extend(is_use.then_some(path));
    }
}

fn is_for_tests(attributes: &[Attribute]) -> bool {
    let is_test = |it: &Attribute| it.parse_args::<syn::Ident>().is_ok_and(|it| it == "test");
    attributes.iter().any(|it| it.path().is_ident("cfg") && is_test(it))
}

impl Visit<'_> for Module {
    fn visit_item(&mut self, item: &Item) {
        match item {
            Item::Mod(it) if is_for_tests(&it.attrs) => {}
            Item::Mod(it) if it.content.is_none() => self.children.push(it.ident.to_string()),
            Item::Use(it) => self.import(vec![], &it.tree, matches!(it.vis, Visibility::Inherited)),
            _ => visit::visit_item(self, item),
        }
    }

    fn visit_visibility(&mut self, _: &Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        self.uses.push(path.segments.iter().map(|it| it.ident.to_string()).collect());
        visit::visit_path(self, path);
    }
}

#[derive(Default)]
struct Crate(BTreeMap<Name, Module>);

impl Crate {
    fn load(&mut self, name: Name, text: &dyn Fn(&Name) -> String) {
        let mut module = Module::default();
        module.visit_file(&syn::parse_file(&text(&name)).unwrap());
        for child in &module.children {
            self.load([&name[..], std::slice::from_ref(child)].concat(), text);
        }
        self.0.insert(name, module);
    }

    /// The module that defines what `path` names in `from`. Another crate's things stay in `from`.
    fn resolve(&self, from: &Name, path: &[String]) -> Name {
        let Some((first, rest)) = path.split_first() else { return from.clone() };
        let module = &self.0[from];
        let next = match (first.as_str(), module.imports.get(first)) {
            ("crate", _) => Vec::new(),
            ("self", _) => from.clone(),
            ("super", _) => from[..from.len() - 1].to_vec(),
            // A function may have the name of the module that it comes from.
            (_, import)
                if module.children.contains(first) && (import.is_none() || !rest.is_empty()) =>
            {
                [from, &path[..1]].concat()
            }
            (_, Some(import))
                if import[..] != path[..1] && (import[0] != *first || rest.is_empty()) =>
            {
                let found = self.resolve(from, import);
                if found.last() != import.last() {
                    return found;
                }
                found
            }
            _ => return from.clone(),
        };
        self.resolve(&next, rest)
    }

    /// Each use of one file or folder by another beside it. A folder's `mod.rs` is one of its files.
    fn edges(&self) -> BTreeSet<(String, String)> {
        let mut edges = BTreeSet::new();
        for (from, module) in &self.0 {
            // A variable may have the name of a module.
            let uses =
                module.uses.iter().filter(|it| it.len() > 1 || module.imports.contains_key(&it[0]));
            for to in uses.map(|it| self.resolve(from, it)).filter(|to| to != from) {
                let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
                let side = |name: &Name| match name.get(..=shared) {
                    Some(path) => path.join("/"),
                    None => name.join("/") + "/mod.rs",
                };
                edges.insert((side(from), side(&to)));
            }
        }
        edges
    }

    /// The edges that lie on a circle.
    fn circles(&self) -> Vec<String> {
        let edges = self.edges();
        let leads_back = |(from, to): &&(String, String)| {
            let (mut seen, mut open) = (BTreeSet::new(), vec![to]);
            while let Some(at) = open.pop() {
                open.extend(
                    edges.iter().filter(|it| it.0 == *at && seen.insert(&it.1)).map(|it| &it.1),
                );
            }
            seen.contains(from)
        };
        edges.iter().filter(leads_back).map(|(from, to)| format!("{from} -> {to}")).collect()
    }
}

fn source() -> Crate {
    let text = |name: &Name| {
        let path = Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("src")
            .join(name.join("/").replace("r#", ""));
        let files = [path.join("lib.rs"), path.join("mod.rs"), path.with_extension("rs")];
        files.iter().find_map(|file| std::fs::read_to_string(file).ok()).unwrap()
    };
    let mut source = Crate::default();
    source.load(Vec::new(), &text);
    source
}

#[test]
fn each_folder_uses_only_those_that_it_may() {
    let has = |list: &str, name: &str| list.split(' ').any(|it| it == name);
    let is_allowed = |(from, to): &(String, String)| match LAYERS.iter().find(|it| it.0 == from) {
        Some((_, below)) => has(below, to) || has(HELPERS, to) && from != "facts",
        None => has(HELPERS, from) && has(HELPERS, to),
    };
    let mut edges = source().edges();
    assert!(edges.contains(&("claims".into(), "receipt".into())));
    edges.retain(|edge| !edge.0.contains('/') && !is_allowed(edge));
    assert!(edges.is_empty(), "{edges:#?}");
}

#[test]
fn no_imports_form_a_circle() {
    let circles = source().circles();
    assert!(circles.is_empty(), "{circles:#?}");
}

#[test]
fn a_circle_is_found_through_a_name_that_is_handed_on() {
    let text = |name: &Name| match name.join("/").as_str() {
        "" => "mod top;".into(),
        "top" => "mod a; mod b; mod c; pub use a::A;".into(),
        "top/a" => "pub struct A(super::b::B);".into(),
        _ => "use super::A; pub struct B;".into(),
    };
    let mut source = Crate::default();
    source.load(Vec::new(), &text);
    assert_eq!(source.circles(), ["top/a -> top/b", "top/b -> top/a"]);
}
