//! Splits rows into sequences by the value of an id.

use super::column::each_type;
use super::keys::{Key, KeyMap};
use super::{Column, Place, Span};
use crate::control::Control;
use crate::error::{Error, Result, require};
use crate::memory;

/// Sequences in order of first appearance.
#[derive(Default)]
pub struct Groups {
    pub first_rows: Vec<usize>,
    pub lengths: Vec<usize>,
    /// The rows sorted by sequence, unless they already are.
    pub order: Option<Vec<u32>>,
}

impl Groups {
    /// Adds a sequence. `hashed` says that its id also takes room in a map.
    fn open(&mut self, first_row: usize, len: usize, hashed: bool) -> Result<()> {
        if self.lengths.len() == self.lengths.capacity() {
            let each = 2 * size_of::<usize>() + if hashed { KeyMap::BYTES_PER_KEY } else { 0 };
            memory::require_room(2 * self.lengths.len() * each)?;
        }
        self.first_rows.push(first_row);
        self.lengths.push(len);
        Ok(())
    }
}

const INTERLEAVED: Error = Error::Invalid("interleaved ids");

/// `ids` is held as one piece.
pub fn group(ids: &Column, control: Control) -> Result<Groups> {
    let all = Span { sequence: 0, row: 0, len: ids.rows() };
    each_type!(ids, ids => match in_runs(ids.at(all), control) {
        Err(INTERLEAVED) => interleaved(ids.at(all), control),
        found => found,
    })
}

/// The lengths of the sequences. Fails at once unless `ids` are numbers that only rise.
pub fn rising_lengths(ids: &Column, control: Control) -> Result<Vec<usize>> {
    let all = Span { sequence: 0, row: 0, len: ids.rows() };
    let (mut groups, mut last) = (Groups::default(), f64::NEG_INFINITY);
    let mut visit = |row, len| {
        let id = ids.number(Place { sequence: 0, row });
        require(id > std::mem::replace(&mut last, id), "ids that do not rise")?;
        groups.open(row, len, false)
    };
    each_type!(ids, ids => for_each_run(ids.at(all), control, &mut visit))?;
    Ok(groups.lengths)
}

/// Calls `visit` with the start and length of each run of equal ids.
fn for_each_run<T: Key>(
    ids: &[T],
    control: Control,
    mut visit: impl FnMut(usize, usize) -> Result<()>,
) -> Result<()> {
    const STRIDE: usize = 16;
    let (mut start, mut runs) = (0, 0u32);
    while start < ids.len() {
        let key = ids[start].key();
        let mut end = start + 1;
        if ids.get(end).is_some_and(|id| id.key() == key) {
            // No early exit inside a stride, so that its comparisons vectorise.
            let same =
                |ids: &&[T; STRIDE]| ids.iter().fold(true, |all, id| all & (id.key() == key));
            end += STRIDE * ids[end..].as_chunks().0.iter().take_while(same).count();
            end += ids[end..].iter().take_while(|id| id.key() == key).count();
        }
        visit(start, end - start)?;
        (start, runs) = (end, runs.wrapping_add(1));
        if runs % (1 << 16) == 0 {
            control.check()?;
        }
    }
    Ok(())
}

/// Fails as soon as an id comes back after another.
fn in_runs<T: Key + PartialOrd>(ids: &[T], control: Control) -> Result<Groups> {
    let (mut groups, mut numbers, mut rising) = (Groups::default(), KeyMap::new(), true);
    for_each_run(ids, control, |start, len| {
        // While the ids only rise, each run is a new sequence and nothing need be looked up.
        if rising && start > 0 && !ids[start - 1].lt(&ids[start]) {
            rising = false;
            memory::require_room(2 * groups.lengths.len() * KeyMap::BYTES_PER_KEY)?;
            for (number, &row) in groups.first_rows.iter().enumerate() {
                numbers.get_or_insert(ids[row].key(), number as u32);
            }
        }
        let next = groups.lengths.len() as u32;
        if !rising && numbers.get_or_insert(ids[start].key(), next) != next {
            return Err(INTERLEAVED);
        }
        groups.open(start, len, !rising)
    })?;
    Ok(groups)
}

/// A counting sort of the rows.
fn interleaved<T: Key>(ids: &[T], control: Control) -> Result<Groups> {
    const STRETCH: usize = 1 << 16;
    let (mut groups, mut numbers) = (Groups::default(), KeyMap::new());
    let mut by_row: Vec<u32> = memory::reserved(ids.len())?;
    for stretch in ids.chunks(STRETCH) {
        control.check()?;
        for id in stretch {
            let number = numbers.get_or_insert(id.key(), groups.lengths.len() as u32);
            match groups.lengths.get_mut(number as usize) {
                Some(len) => *len += 1,
                None => groups.open(by_row.len(), 1, true)?,
            }
            by_row.push(number);
        }
    }
    let mut order = control.filled_interruptibly(ids.len(), 0)?;
    let mut places = memory::filled(groups.lengths.len(), 0)?;
    for k in 1..places.len() {
        places[k] = places[k - 1] + groups.lengths[k - 1] as u32;
    }
    for (first, stretch) in (0..).step_by(STRETCH).zip(by_row.chunks(STRETCH)) {
        control.check()?;
        for (row, &number) in (first..).zip(stretch) {
            order[places[number as usize] as usize] = row;
            places[number as usize] += 1;
        }
    }
    Ok(Groups { order: Some(order), ..groups })
}
