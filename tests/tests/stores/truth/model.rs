//! A few files, what is done to them, and so which claims are true.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;

pub const NAMES: [&str; 8] = [
    "src/a.py", "src/b.py", "src/c.py", "src/d.py", "lib/e.py", "lib/f.py", "lib/g.py", "lib/h.py",
];

type Name = &'static str;

#[derive(Clone, Copy, PartialEq)]
enum Node {
    /// Hard links share the number.
    File(usize),
    Symlink(Name),
}

#[derive(Clone, Default)]
pub struct Files {
    names: BTreeMap<Name, Node>,
    inodes: usize,
    /// Makes each write and each mode differ from those before.
    steps: usize,
    /// The bytes of a file with several names are not compared.
    pub has_had_hard_links: bool,
}

/// What one turn did, by the names that the files had then.
#[derive(Default)]
pub struct Deeds {
    pub script: String,
    pub deleted: BTreeSet<Name>,
    pub created: BTreeSet<Name>,
    /// With each name and each symbolic link that led to the file.
    pub modified: BTreeSet<Name>,
    pub chmodded: BTreeSet<Name>,
    pub read: BTreeSet<Name>,
    pub renamed: BTreeSet<(Name, Name)>,
    /// Symbolic links whose target came or went, of which neither answer is plainly right.
    pub unclear: BTreeSet<Name>,
    /// The names whose own file changed.
    pub changed: BTreeSet<Name>,
    pub counted_lines: bool,
}

impl Deeds {
    pub fn touched(&self, name: Name) -> bool {
        self.changed.contains(name) || self.modified.contains(name) || self.chmodded.contains(name)
    }

    pub fn moved_away(&self, name: Name) -> bool {
        self.renamed.iter().any(|it| it.0 == name)
    }

    pub fn moved_here(&self, name: Name) -> bool {
        self.renamed.iter().any(|it| it.1 == name)
    }

    pub fn wrote(&self, name: Name) -> bool {
        self.created.contains(name) || self.modified.contains(name)
    }
}

impl Files {
    /// With the script that makes them. Git keeps no hard links.
    pub fn new(rng: &mut Rng, hard_links: bool) -> (Files, String) {
        let mut files = Files::default();
        let mut script = "mkdir src lib; touch src/keep lib/keep\n".to_owned();
        for name in NAMES.into_iter().filter(|_| rng.u8(..8) < 5).collect::<Vec<_>>() {
            let regular: Vec<_> =
                files.names.keys().copied().filter(|it| files.is_regular(it)).collect();
            script += &match (rng.choice(regular), rng.u8(..8)) {
                (Some(other), 0) => files.symlink(other, name),
                (Some(other), 1) if hard_links => files.link(other, name),
                _ => files.create(name),
            };
        }
        (files, script)
    }

    pub fn has(&self, name: Name) -> bool {
        self.names.contains_key(name)
    }

    pub fn is_symlink(&self, name: Name) -> bool {
        matches!(self.names.get(name), Some(Node::Symlink(_)))
    }

    fn is_regular(&self, name: Name) -> bool {
        matches!(self.names.get(name), Some(Node::File(_)))
    }

    /// The names that are passed on the way to its file.
    fn way(&self, name: Name) -> Vec<Name> {
        let next = |name: &Name| match self.names.get(name) {
            Some(Node::Symlink(target)) => Some(*target),
            _ => None,
        };
        std::iter::successors(Some(name), next).take(NAMES.len() + 1).collect()
    }

    fn inode(&self, name: Name) -> Option<usize> {
        match self.names.get(self.way(name).last()?)? {
            Node::File(inode) => Some(*inode),
            Node::Symlink(_) => None,
        }
    }

    /// All names that lead to the same file.
    pub fn aliases(&self, name: Name) -> Vec<Name> {
        let inode = self.inode(name);
        NAMES.into_iter().filter(|it| inode.is_some() && self.inode(it) == inode).collect()
    }

    fn create(&mut self, name: Name) -> String {
        self.inodes += 1;
        self.names.insert(name, Node::File(self.inodes));
        format!("echo {} > {name}\n", self.inodes)
    }

    fn link(&mut self, from: Name, name: Name) -> String {
        self.names.insert(name, self.names[from]);
        self.has_had_hard_links = true;
        format!("ln {from} {name}\n")
    }

    fn symlink(&mut self, target: Name, name: Name) -> String {
        self.names.insert(name, Node::Symlink(target));
        format!("ln -sfn ../{target} {name}\n")
    }

    /// Up to `steps` things, no two of which are done to one file.
    pub fn work(&mut self, rng: &mut Rng, steps: usize) -> Deeds {
        let (mut deeds, mut used, before) = (Deeds::default(), BTreeSet::new(), self.clone());
        for _ in 0..steps {
            let [name, other] = [(); 2].map(|()| NAMES[rng.usize(..NAMES.len())]);
            let involved = |it| [vec![it], self.way(it), self.aliases(it)].concat();
            let involved = [involved(name), involved(other)].concat();
            if name == other || involved.iter().any(|it| used.contains(it)) {
                continue;
            }
            used.extend(involved);
            self.steps += 1;
            let (aliases, step) = (self.aliases(name), self.steps);
            let own: Vec<_> = aliases.iter().copied().filter(|it| self.is_regular(it)).collect();
            let line = match (self.has(name), rng.u8(..9)) {
                (false, 0) => format!("rm -f {name}\n"),
                (false, choice) => {
                    deeds.created.insert(name);
                    match choice {
                        1 | 2 if self.is_regular(other) => self.link(other, name),
                        3 | 4 if self.is_regular(other) => self.symlink(other, name),
                        _ => self.create(name),
                    }
                }
                (true, 0 | 1) => {
                    deeds.deleted.insert(name);
                    self.names.remove(name);
                    format!("rm {name}\n")
                }
                (true, 2 | 3) if !self.has(other) => {
                    deeds.renamed.insert((name, other));
                    let node = self.names.remove(name).unwrap();
                    self.names.insert(other, node);
                    format!("mv {name} {other}\n")
                }
                (true, 4) if self.is_regular(name) => {
                    deeds.read.extend(aliases);
                    deeds.modified.insert(name);
                    deeds.changed.insert(name);
                    self.create(name);
                    format!("sed -i 's/$/ {step}/' {name}\n")
                }
                _ if aliases.is_empty() => continue,
                (true, 5) => {
                    deeds.chmodded.extend(aliases);
                    deeds.changed.extend(own);
                    format!("chmod {:o} {name}\n", 0o700 + step % 64)
                }
                (true, 6) => {
                    deeds.read.extend(aliases);
                    deeds.counted_lines = true;
                    format!("wc -l {name} > /dev/null\n")
                }
                (true, _) => {
                    deeds.modified.extend(aliases);
                    deeds.changed.extend(own);
                    format!("echo {step} >> {name}\n")
                }
            };
            deeds.script += &line;
        }
        let is_new = |name: &Name| before.names.get(name) != self.names.get(name);
        deeds.changed.extend(NAMES.into_iter().filter(is_new));
        let leads_by_one =
            |name: &Name| [&before, &*self].iter().any(|it| it.way(name)[1..].iter().any(is_new));
        deeds.unclear.extend(NAMES.into_iter().filter(leads_by_one));
        deeds
    }

    /// What a person does: the same, and also giving a symbolic link another target.
    pub fn meddle(&mut self, rng: &mut Rng) -> String {
        let deeds = self.work(rng, 2);
        let (link, target) = (NAMES[rng.usize(..NAMES.len())], NAMES[rng.usize(..NAMES.len())]);
        let retargets = self.is_symlink(link) && self.is_regular(target);
        deeds.script + &if retargets { self.symlink(target, link) } else { String::new() }
    }
}
