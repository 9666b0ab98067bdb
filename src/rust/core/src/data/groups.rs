//! Splits rows into sequences by the value of an id.

use super::column::each_type;
use super::keys::{Key, KeyMap};
use super::{Column, Place, Span};
use crate::control::Control;
use crate::error::{Result, require};
use crate::memory;

/// Sequences in order of first appearance.
pub struct Groups {
    pub first_rows: Vec<usize>,
    pub lengths: Vec<usize>,
    /// The rows sorted by sequence, unless they already are.
    pub order: Option<Vec<u32>>,
}

/// `ids` is held as one piece.
pub fn group(ids: &Column, control: Control) -> Result<Groups> {
    let all = Span { sequence: 0, row: 0, len: ids.rows() };
    each_type!(ids, ids => group_values(ids.at(all), control))
}

/// The lengths of the sequences. Fails at once unless `ids` are numbers that only rise.
pub fn rising_lengths(ids: &Column, control: Control) -> Result<Vec<usize>> {
    let (all, mut lengths) = (Span { sequence: 0, row: 0, len: ids.rows() }, Vec::new());
    let mut last = f64::NEG_INFINITY;
    let mut visit = |row, len| {
        let id = ids.number(Place { sequence: 0, row });
        require(id > std::mem::replace(&mut last, id), "ids that do not rise")?;
        if lengths.len() == lengths.capacity() {
            memory::require_room(2 * size_of_val(&lengths[..]))?;
        }
        lengths.push(len);
        Ok(())
    };
    each_type!(ids, ids => for_each_run(ids.at(all), control, &mut visit))?;
    Ok(lengths)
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

fn group_values<T: Key + PartialOrd>(ids: &[T], control: Control) -> Result<Groups> {
    let (mut first_rows, mut lengths) = (Vec::<usize>::new(), Vec::new());
    let (mut numbers, mut rising, mut runs) = (KeyMap::new(), true, 0);
    for_each_run(ids, control, |start, len| {
        runs += 1;
        // While the ids only rise, each run is a new sequence and nothing need be looked up.
        if rising && first_rows.last().is_some_and(|&last| !ids[last].lt(&ids[start])) {
            rising = false;
            memory::require_room(2 * first_rows.len() * KeyMap::BYTES_PER_KEY)?;
            for (number, &row) in first_rows.iter().enumerate() {
                numbers.get_or_insert(ids[row].key(), number as u32);
            }
        }
        let next = first_rows.len() as u32;
        match if rising { next } else { numbers.get_or_insert(ids[start].key(), next) } {
            number if number == next => {
                if first_rows.len() == first_rows.capacity() {
                    let each =
                        2 * size_of::<usize>() + if rising { 0 } else { KeyMap::BYTES_PER_KEY };
                    memory::require_room(2 * first_rows.len() * each)?;
                }
                first_rows.push(start);
                lengths.push(len);
            }
            number => lengths[number as usize] += len,
        }
        Ok(())
    })?;
    if runs == lengths.len() {
        return Ok(Groups { first_rows, lengths, order: None });
    }
    let mut order = memory::filled(ids.len(), 0)?;
    let mut places = memory::filled(lengths.len(), 0)?;
    for k in 1..lengths.len() {
        places[k] = places[k - 1] + lengths[k - 1];
    }
    for_each_run(ids, control, |start, len| {
        let place = &mut places[numbers.get(ids[start].key()) as usize];
        order[*place..][..len].iter_mut().zip(start..).for_each(|(at, row)| *at = row as u32);
        *place += len;
        Ok(())
    })?;
    Ok(Groups { first_rows, lengths, order: Some(order) })
}
