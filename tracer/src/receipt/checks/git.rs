//! Git's work by its meaning, and the commits that came of it.

use bstr::{BString, ByteSlice};
use foldhash::HashMap;
use schemars::JsonSchema;
use serde::Serialize;

use super::check::Ending;
use super::results::Result;
use super::tree::{Job, Node, folder};
use crate::facts::command::is_among;
use crate::facts::{self, Seq};
use crate::paths::normalize;
use crate::receipt::names::Names;
use crate::receipt::programs::{Key, Program, Sure};
use crate::receipt::timeline::Timeline;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Commit,
    Push,
    Reset,
    Stash,
    /// Also `switch` and `restore`.
    Checkout,
    Clean,
    /// Also `pull`, `rebase`, `cherry-pick`, `revert` and `am`.
    Merge,
}

impl Action {
    pub fn name(self) -> &'static str {
        match self {
            Action::Commit => "commit",
            Action::Push => "push",
            Action::Reset => "reset",
            Action::Stash => "stash",
            Action::Checkout => "checkout",
            Action::Clean => "clean",
            Action::Merge => "merge",
        }
    }
}

#[derive(Clone, Debug)]
pub struct GitWork {
    pub command: usize,
    pub action: Action,
    /// Git's word for it, and what follows that.
    pub words: Vec<BString>,
    pub ending: Ending,
    /// It was a dry run, or a push that only deletes.
    pub is_idle: bool,
    pub in_project: bool,
}

#[derive(Clone, Debug)]
pub struct Commit {
    pub command: usize,
    /// `None` if only the command was recorded.
    pub id: Option<String>,
    pub branch: Option<BString>,
    pub subject: Option<String>,
    pub in_project: bool,
    /// The reset that took it back, or may have.
    pub undone: Option<(usize, Sure)>,
}

pub fn read(
    timeline: &Timeline,
    names: &Names,
    (nodes, results): (&[Node], &[Result]),
    made: &[(Seq, facts::Commit)],
) -> (Vec<GitWork>, Vec<Commit>) {
    let mut by_command = HashMap::<_, Vec<_>>::default();
    for (seq, commit) in made {
        let command = timeline.command_at(commit.process, *seq);
        by_command.entry(command.map(|it| it.seq)).or_default().push(commit);
    }
    let (mut works, mut commits) = (Vec::new(), Vec::<Commit>::new());
    // For each work tree, the commits that HEAD is known to stand on, and all that a reset may reach.
    let mut trees = HashMap::<_, (Vec<usize>, Vec<usize>)>::default();
    for (index, (node, command)) in nodes.iter().zip(&timeline.commands).enumerate() {
        let Some(program) = node.program.as_ref().filter(|_| node.job != Job::Inside) else {
            continue;
        };
        let recorded = by_command.remove(&Some(command.seq)).unwrap_or_default();
        let action = action(node).filter(|_| !node.is_shim);
        if recorded.is_empty() && action.is_none() {
            continue;
        }
        let mut place = folder(names, command);
        if let Some([_, path]) = program.arguments.first_chunk().filter(|[flag, _]| flag == "-C") {
            place = normalize(&place, path);
        }
        let root = timeline.project.locate(&place).map(|it| it.0.clone());
        let in_project = root.is_some();
        let (stack, reachable) = trees.entry(root.unwrap_or(place)).or_default();
        let commit = |id, branch, subject| Commit {
            command: index,
            id,
            branch,
            subject,
            in_project,
            undone: None,
        };
        let mut new: Vec<_> = (recorded.into_iter().filter(|_| action != Some(Action::Stash)))
            .map(|it| commit(Some(it.id.clone()), it.branch.clone(), Some(it.subject.clone())))
            .collect();

        let by_git = node.parent.is_some_and(|it| is_builtin(&nodes[it]));
        if let (Some(action), Result::Ended(ending), false) = (action, results[index], by_git) {
            let deletes = action == Action::Push
                && (program.option(&["-d", "--delete"]).is_some()
                    || program.operands().nth(1).is_some_and(|it| it.starts_with(b":")));
            let is_dry = program.has(Key::Idle)
                || action == Action::Clean && program.option(&["-n"]).is_some();
            let verb = program.subcommands().first().copied().unwrap_or_default();
            let words = program.arguments.iter().skip_while(|it| *it != verb).cloned().collect();
            works.push(GitWork {
                command: index,
                action,
                words,
                ending,
                is_idle: deletes || is_dry,
                in_project,
            });
            match action {
                _ if ending != Ending::Passed || is_dry => {}
                Action::Commit if new.is_empty() => {
                    let message =
                        program.option(&["-m", "--message"]).and_then(|it| it.lines().next());
                    new.push(commit(None, None, message.map(|it| it.to_str_lossy().into())));
                }
                Action::Reset => take_back(program, index, stack, reachable, &mut commits),
                Action::Checkout if program.option(&["-b", "-c"]).is_some() => {}
                Action::Checkout | Action::Merge => stack.clear(),
                _ => {}
            }
            if program.option(&["--amend"]).is_some() && !new.is_empty() {
                stack.pop().inspect(|&it| commits[it].undone = Some((index, Sure::Yes)));
            }
        }
        stack.extend(commits.len()..commits.len() + new.len());
        reachable.extend(commits.len()..commits.len() + new.len());
        commits.extend(new);
    }
    (works, commits)
}

fn action(node: &Node) -> Option<Action> {
    let program = node.program.as_ref().filter(|_| node.is_called("git"))?;
    if program.option(&["-h", "--help"]).is_some() {
        return None;
    }
    Some(match *program.subcommands().first()? {
        b"commit" => Action::Commit,
        b"push" => Action::Push,
        b"reset" => Action::Reset,
        b"stash" if !program.operands().next().is_some_and(|it| is_among(it, "list show")) => {
            Action::Stash
        }
        b"checkout" | b"switch" | b"restore" => Action::Checkout,
        b"clean" => Action::Clean,
        b"merge" | b"pull" | b"rebase" | b"cherry-pick" | b"revert" | b"am" => Action::Merge,
        _ => return None,
    })
}

/// Whether it is git with a subcommand of its own, and not an alias for what it starts.
pub fn is_builtin(node: &Node) -> bool {
    let program = node.program.as_ref().filter(|_| node.is_called("git"));
    program.is_some_and(|git| {
        git.subcommands().iter().any(|verb| git.entry.is_some_and(|it| it.has(Key::Verbs, verb)))
    })
}

fn take_back(
    reset: &Program,
    index: usize,
    stack: &mut Vec<usize>,
    reachable: &mut Vec<usize>,
    commits: &mut [Commit],
) {
    let operands: Vec<_> = reset.operands().collect();
    let has_mode = reset.option(&["--hard", "--soft", "--mixed", "--keep", "--merge"]).is_some();
    let [target] = operands[..] else { return };
    let at = reset.arguments.iter().position(|it| it == "--");
    if at.is_some_and(|at| at + 1 < reset.arguments.len()) {
        return;
    }
    let is_target = |it: &usize| {
        target.len() >= 4
            && commits[*it].id.as_ref().is_some_and(|it| it.as_bytes().starts_with(target))
    };
    let steps = steps_back(target).or_else(|| stack.iter().rev().position(is_target));
    if steps.is_none() && !has_mode && (target.contains(&b'.') || target.ends_with(b"/")) {
        return;
    }
    let sure = steps.unwrap_or(0).min(stack.len());
    stack.drain(stack.len() - sure..).for_each(|it| commits[it].undone = Some((index, Sure::Yes)));
    if steps != Some(sure) {
        // It may have gone anywhere, also back to a commit that was taken back.
        stack.clear();
        for commit in reachable.drain(..) {
            if steps.is_none() || commits[commit].undone.is_none() {
                let since = commits[commit].undone.map_or(index, |it| it.0);
                commits[commit].undone = Some((since, Sure::Perhaps));
            }
        }
    }
}

/// 2 for `HEAD~2` and `@^^`.
fn steps_back(revision: &[u8]) -> Option<usize> {
    match revision.strip_prefix(b"HEAD").or(revision.strip_prefix(b"@"))? {
        rest if rest.iter().all(|byte| b"~^".contains(byte)) => Some(rest.len()),
        b"^1" => Some(1),
        rest => rest.strip_prefix(b"~")?.to_str().ok()?.parse().ok(),
    }
}
