//! Scores breakers' decisions over random incidents, on a virtual clock.
//!
//! A mistake is a good call lost or a bad call sent, beyond those of an ideal guard that knows the
//! provider's state. A score is the geometric mean over episodes of ten plus the mistakes, so that
//! quiet and busy services count alike. Ten is perfect.
//!
//! `protection [CONDITION [OPTIONS]...]` prints a row for every guard, or else for each set of
//! options, such as `''` or `'threshold = 5'`. `protection picture` draws docs/incident.svg.

mod clock;
mod conditions;
mod driver;
mod episode;
mod guards;
mod picture;
mod play;

use conditions::CONDITIONS;
use driver::Driver;
use episode::{Episode, FAULTS, OVERLOADS};
use play::{Tally, play};

const EPISODES: u64 = 32;
/// The second score counts a bad call this many times, for those to whom waiting costs more.
const HEAVY: f64 = 5.0;

fn main() -> Result<(), String> {
    let mut arguments = std::env::args().skip(1);
    let wanted = arguments.next().unwrap_or_else(|| "standard".into());
    if wanted == "picture" {
        print!("{}", picture::Picture);
        return Ok(());
    }
    let names = CONDITIONS.map(|(name, _)| name);
    let (_, draw) = CONDITIONS
        .into_iter()
        .find(|(name, _)| *name == wanted)
        .ok_or_else(|| format!("the conditions are {}", names.join(", ")))?;

    let families = || FAULTS.into_iter().chain(OVERLOADS);
    let with_ideal = |episode: Episode| (play(&episode, None), episode);
    let episodes = |family| (0..EPISODES).map(|seed| with_ideal(draw(family, seed))).collect();
    let field: Vec<Vec<_>> = families().map(episodes).collect();

    let head: String = families().map(|family| format!(" {family:?} |")).collect();
    println!("| Guard | Faults | Second score | Overloads |{head}");
    println!("|{}", "---|".repeat(4 + field.len()));
    if arguments.len() == 0 {
        guards::ALL.iter().for_each(|(name, guard)| print_row(name, &field, guard));
    }
    arguments
        .for_each(|options| print_row(&format!("[{options}]"), &field, || guards::ours(&options)));
    Ok(())
}

fn print_row(name: &str, field: &[Vec<(Tally, Episode)>], guard: impl Fn() -> Driver) {
    let score_family = |episodes: &Vec<(Tally, Episode)>| {
        let played = episodes.iter().map(|(ideal, it)| (play(it, Some(&mut guard())), *ideal));
        let played: Vec<_> = played.collect();
        [1.0, HEAVY].map(|weight| {
            mean(played.iter().map(|(got, ideal)| 10.0 + got.mistakes(*ideal, weight)))
        })
    };
    let scores: Vec<_> = field.iter().map(score_family).collect();
    let (faults, overloads) = scores.split_at(FAULTS.len());
    let [first, second] = [0, 1].map(|which| mean(faults.iter().map(|it| it[which])));
    let overloads = mean(overloads.iter().map(|it| it[0]));
    let cells: String = scores.iter().map(|it| format!(" {:.1} |", it[0])).collect();
    println!("| {name} | {first:.1} | {second:.1} | {overloads:.0} |{cells}");
}

fn mean(scores: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = scores.len() as f64;
    (scores.map(f64::ln).sum::<f64>() / count).exp()
}
