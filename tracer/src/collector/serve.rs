//! The collector's own loop: it drains the ring, and puts orders and requests in order with the records.

use std::io::BufReader;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::mpsc;

use super::attach::{Asker, Attached, Checked, Vetted, Watch};
use super::orders::{self, Command, Notice, Order, Plan};
use super::service::Service;
use super::socket::server::Question;
use crate::capture::{Options, Probe};
use crate::facts::{ExitStatus, Witness};

/// The end of a cgroup, or of a tree whose first process has gone, rings no alarm.
const SWEEP_EVERY: Duration = Duration::from_millis(500);

enum Message {
    Question(Question),
    /// Look for targets that have ended.
    Sweep,
    Arrived(Box<Checked>),
    Missed {
        number: usize,
    },
    /// End every recording. It is `early` unless the front process said so.
    Finish {
        status: Option<ExitStatus>,
        early: bool,
    },
}

/// How a collector's work ended.
#[derive(PartialEq, Eq)]
pub enum Ending {
    /// The front process knows.
    Told,
    /// The front process was killed, and nobody has told the user.
    Orphaned,
}

/// Serves the front process at the other end of `front`, and tells it of any failure.
pub fn serve(front: UnixStream) -> Result<Ending> {
    let peer =
        rustix::net::sockopt::socket_peercred(&front).context("standard input is not a socket")?;
    let front = Arc::new(front);
    let mut orders = BufReader::new(front.try_clone()?);
    let work = || match first_order(&mut orders, &front)? {
        None => Ok(Ending::Told),
        Some(Order::Examine) => {
            let probe = Probe::load(&Options::default(), true)?;
            orders::send(&*front, &Notice::Examined(probe.self_test().clone()))
                .map(|()| Ending::Told)
        }
        Some(Order::Run(order)) => {
            let (mut plan, command) = *order;
            plan.options.running = false;
            let asker = Asker::of_peer(&peer, &plan)?;
            let launcher = asker.process.0;
            record(plan, asker, Some(&command), front.clone(), orders, |service, _| {
                service.follow_launcher(launcher, command.clone())
            })
        }
        Some(Order::Attach(order)) => {
            let (plan, targets) = *order;
            let asker = Asker::of_peer(&peer, &plan)?;
            allow_many_descriptors();
            let vetted = Vetted::new(targets, &asker)?;
            record(plan, asker, None, front.clone(), orders, |service, attached| {
                attached.begin(service, vetted)
            })
        }
        Some(Order::Under(order)) => {
            let (plan, folders) = *order;
            let asker = Asker::of_peer(&peer, &plan)?;
            allow_many_descriptors();
            let watch = Watch::new(folders, plan.name.clone(), asker.clone())?;
            record(plan, asker, None, front.clone(), orders, |service, attached| {
                attached.begin_under(service, watch)
            })
        }
        Some(_) => bail!("nothing is being recorded"),
    };
    work().or_else(|error| {
        let notice = Notice::Failed((&error).into());
        orders::send(&*front, &notice).map(|()| Ending::Told).map_err(|_| error)
    })
}

/// The first order that is not about the log.
fn first_order(
    orders: &mut BufReader<UnixStream>,
    front: &Arc<UnixStream>,
) -> Result<Option<Order>> {
    let order = orders::receive(orders)?;
    let Some(Order::Log(filter)) = order else { return Ok(order) };
    // Our own standard error may have gone with sudo.
    let front = front.clone();
    crate::log::start(&filter, move |line| _ = orders::send(&*front, &Notice::Log(line.into())))?;
    orders::receive(orders)
}

/// Each target takes about eight, and the usual limit is 1024.
fn allow_many_descriptors() {
    let limit = getrlimit(Resource::Nofile);
    let _ = setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit });
}

/// Passes on the orders that follow the first.
fn relay(mut orders: BufReader<UnixStream>, asker: &Asker, service: &mpsc::Sender<Message>) {
    let (status, early) = loop {
        let _ = service.blocking_send(match orders::receive(&mut orders) {
            Ok(Some(Order::Arrived(it))) => Message::Arrived(Box::new(Checked::new(*it, asker))),
            Ok(Some(Order::Missed { number })) => Message::Missed { number },
            Ok(Some(Order::Finish { status })) => break (status, false),
            _ => break (None, true),
        });
    };
    let _ = service.blocking_send(Message::Finish { status, early });
}

/// Loads the probe, has `begin` open the first recordings, and records until told to finish.
fn record(
    plan: Plan,
    asker: Asker,
    command: Option<&Command>,
    front: Arc<UnixStream>,
    orders: BufReader<UnixStream>,
    begin: impl FnOnce(&mut Service, &mut Attached) -> Result<()>,
) -> Result<Ending> {
    let ((asking, questions), (sender, inbox)) = (mpsc::channel(8), mpsc::channel(8));
    let mut service = Service::start(plan, asker.user.clone(), command, front, asking)?;
    // The loop must not take the relay's end for a message.
    let _open = sender.clone();
    std::thread::Builder::new().spawn(move || relay(orders, &asker, &sender))?;
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let mut attached = Attached::default();
        let outcome = match begin(&mut service, &mut attached) {
            Ok(()) => run(&mut service, questions, inbox, attached).await,
            Err(error) => Err(error),
        };
        // Even after a failure, what has been recorded gets its end.
        let (status, early) = outcome.as_ref().map_or((None, true), |it| (it.0, it.1));
        let closed = service.close_all(status, early);
        outcome.and_then(|(.., ending)| closed.map(|()| ending))
    })
}

/// Gives the command's status, whether the end is early, and who knows of it.
async fn run(
    service: &mut Service,
    mut questions: mpsc::Receiver<Question>,
    mut inbox: mpsc::Receiver<Message>,
    mut attached: Attached,
) -> Result<(Option<ExitStatus>, bool, Ending)> {
    let ring = service.probe.watch()?;
    // With no witness, the sooner that a string is followed, the likelier the disk is unchanged.
    let period = Duration::from_millis(if service.probe.self_test().witness == Witness::None {
        5
    } else {
        100
    });
    let mut timer = tokio::time::interval(period);
    timer.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
    let mut terminated = signal(SignalKind::terminate())?;
    let mut sweeps = tokio::time::interval(SWEEP_EVERY);
    sweeps.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
    let (alarm, bell) = (attached.alarm.clone(), service.starter.bell.clone());
    service.is_serving = true;
    let ending = loop {
        let message = tokio::select! {
            ready = ring.readable() => ready.map(|mut ready| ready.clear_ready()).map(|()| None)?,
            _ = timer.tick() => None,
            () = bell.notified() => None,
            _ = sweeps.tick() => Some(Message::Sweep),
            () = alarm.notified() => Some(Message::Sweep),
            _ = terminated.recv() => break (None, true, Ending::Told),
            question = questions.recv() => question.map(Message::Question),
            message = inbox.recv() => message,
        };
        let drained = service.drain()?;
        match message {
            None => {}
            Some(Message::Sweep) => attached.sweep(service)?,
            Some(Message::Arrived(checked)) => attached.arrive(service, *checked)?,
            Some(Message::Missed { number }) => attached.missed(service, number)?,
            Some(Message::Finish { status, early }) => {
                break (status, early, if early { Ending::Orphaned } else { Ending::Told });
            }
            Some(Message::Question(question)) => service.answer(question, drained)?,
        }
    };
    attached.finish(service).map(|()| ending)
}
