//! Turns the values of a column into symbol codes as they are read, so that no coded copy is made.

use super::column::{MISSING_INTEGER, each_type};
use super::keys::{Key, KeyMap};
use super::summary::scan;
use super::{Column, MAX_STEPS, Place, Span, Split, Window};
use crate::control::Control;
use crate::error::{Result, require};
use crate::memory::{prefetch, require_room};
use crate::simd::math::ROUNDER;
use crate::simd::{LANES, vectorized};

/// The row at which each distinct value first appears, in order, stopping soon after `limit`.
pub fn distinct(column: &Column, limit: usize, control: Control) -> Result<Vec<usize>> {
    each_type!(column, values => first_rows(values, limit, control))
}

fn first_rows<T: Key>(values: &Split<T>, limit: usize, control: Control) -> Result<Vec<usize>> {
    // A stretch at a time, since each range that is scanned keeps its own list.
    const STRETCH: usize = 1 << 21;
    let (mut seen, mut rows) = (KeyMap::new(), Vec::new());
    for from in (0..values.rows()).step_by(STRETCH) {
        require_room(rows.len() * KeyMap::BYTES_PER_KEY)?;
        let parts = scan(STRETCH.min(values.rows() - from), 6.0, control, |start, end| {
            let (mut seen, mut found) = (KeyMap::new(), Vec::new());
            for (first, piece) in values.between(from + start, from + end) {
                for (offset, value) in piece.iter().enumerate() {
                    if seen.get(value.key()) == KeyMap::VACANT {
                        seen.insert(value.key(), 0);
                        found.push((first + offset, value.key()));
                    }
                }
            }
            found
        })?;
        require_room(parts.iter().map(Vec::len).sum::<usize>().min(limit) * KeyMap::BYTES_PER_KEY)?;
        for (row, key) in parts.into_iter().flatten() {
            let next = rows.len() as u32;
            if seen.get_or_insert(key, next) == next {
                rows.push(row);
            }
            if rows.len() > limit {
                return Ok(rows);
            }
        }
    }
    Ok(rows)
}

#[derive(Clone)]
enum Dictionary {
    /// Whole numbers from `first` up are the codes from zero up.
    Counting {
        first: i32,
    },
    /// Whole numbers from `first` up index this list, whose last entry is the missing code.
    Listed {
        first: i32,
        codes: Vec<u32>,
    },
    Hashed(KeyMap),
}

/// The codes under a window, by lane and step.
pub type CodeBlock = [[u32; MAX_STEPS]; LANES];

/// A column read as codes below `symbols`. Missing and unknown values get the code `symbols`.
#[derive(Clone)]
pub struct Codes<'a> {
    column: Column<'a>,
    dictionary: Dictionary,
    symbols: u32,
}

impl<'a> Codes<'a> {
    /// For a column of whole numbers, of which `first` is symbol zero.
    pub fn counting(column: Column<'a>, first: i32, symbols: usize) -> Self {
        Self { column, dictionary: Dictionary::Counting { first }, symbols: symbols as u32 }
    }

    /// Value k of `keys`, which has the column's type, gets `codes[k]`.
    pub fn new(column: Column<'a>, keys: &Column, codes: &[u32], symbols: usize) -> Result<Self> {
        let same_type = std::mem::discriminant(&column) == std::mem::discriminant(keys);
        require(same_type && keys.rows() == codes.len(), "symbol keys")?;
        let symbols = symbols as u32;
        let known = || (0..codes.len()).filter(|&k| codes[k] < symbols);
        let numbers: Vec<f64> =
            (0..codes.len()).map(|row| keys.number(Place { sequence: 0, row })).collect();
        let number = |row: usize| numbers[row];
        let first = known().map(number).fold(f64::INFINITY, f64::min);
        let is_whole = |x: f64| x as i64 as f64 == x;
        let small = |x: f64| is_whole(x) && x.abs() < 1e9 && x - first < 65536.0;
        // Among reals, a fraction that is no symbol must not be truncated into one.
        let whole = (0..codes.len()).map(number).all(|x| x.is_nan() || is_whole(x));
        let dictionary = if first.is_finite() && whole && known().map(number).all(small) {
            let index = |k: usize| (number(k) - first) as usize;
            let mut listed = vec![symbols; known().map(index).max().unwrap_or(0) + 2];
            known().for_each(|k| listed[index(k)] = codes[k]);
            match listed.iter().copied().eq(0..=symbols) {
                true => Dictionary::Counting { first: first as i32 },
                false => Dictionary::Listed { first: first as i32, codes: listed },
            }
        } else {
            let mut map = KeyMap::new();
            let all = Span { sequence: 0, row: 0, len: codes.len() };
            each_type!(keys, keys => for k in known() {
                map.get_or_insert(keys.at(all)[k].key(), codes[k]);
            });
            Dictionary::Hashed(map)
        };
        Ok(Self { column, dictionary, symbols })
    }

    pub fn symbols(&self) -> usize {
        self.symbols as usize
    }

    /// Fills a row of `block` for each span, with codes of at most `self.symbols`.
    #[inline(always)]
    fn read_spans(&self, spans: impl Iterator<Item = Span>, block: &mut [[u32; MAX_STEPS]]) {
        #[inline(always)]
        fn fill<T: Copy>(
            values: &Split<T>,
            spans: impl Iterator<Item = Span>,
            block: &mut [[u32; MAX_STEPS]],
            code: impl Fn(T) -> u32,
        ) {
            for (span, codes) in spans.zip(block) {
                let run = values.at(span);
                prefetch(run, 1);
                // Whole groups first: the compiler's own vector loop needs longer runs to pay.
                let ((groups, rest), all) = (run.as_chunks::<LANES>(), &mut codes[..run.len()]);
                let (coded_groups, coded_rest) = all.as_chunks_mut::<LANES>();
                for (coded, &group) in coded_groups.iter_mut().zip(groups) {
                    for k in 0..LANES {
                        coded[k] = code(group[k]);
                    }
                }
                coded_rest.iter_mut().zip(rest).for_each(|(coded, &value)| *coded = code(value));
            }
        }
        // Values below `first`, and the missing mark, wrap round to beyond `last`.
        let index =
            |value: i32, first: i32, last: u32| (value.wrapping_sub(first) as u32).min(last);
        let whole =
            |x: f64| if x.abs() < 2e9 { (x + ROUNDER).to_bits() as i32 } else { MISSING_INTEGER };
        let symbols = self.symbols;
        match (&self.dictionary, &self.column) {
            (Dictionary::Hashed(map), column) => {
                each_type!(column, values => fill(values, spans, block, |x| map.get(x.key()).min(symbols)));
            }
            (&Dictionary::Counting { first }, Column::Integer(values)) => {
                fill(values, spans, block, |x| index(x, first, symbols));
            }
            (&Dictionary::Counting { first }, Column::Real(values)) => {
                fill(values, spans, block, |x| index(whole(x), first, symbols));
            }
            (Dictionary::Listed { first, codes }, Column::Integer(values)) => {
                let (first, codes) = (*first, &codes[..]);
                fill(values, spans, block, |x| {
                    codes[index(x, first, codes.len() as u32 - 1) as usize]
                });
            }
            (Dictionary::Listed { first, codes }, Column::Real(values)) => {
                let (first, codes) = (*first, &codes[..]);
                fill(values, spans, block, |x| {
                    codes[index(whole(x), first, codes.len() as u32 - 1) as usize]
                });
            }
            (_, Column::Text(values)) => fill(values, spans, block, |_| symbols),
        }
    }

    pub fn read(&self, window: &Window, block: &mut CodeBlock) {
        vectorized!(window.isa, s => self.read_spans((0..LANES).map(|lane| window.span(lane)), block));
    }

    pub fn read_one(&self, span: Span, block: &mut [[u32; MAX_STEPS]; 1]) {
        self.read_spans([span].into_iter(), block);
    }

    /// `None` for a missing value.
    pub fn at(&self, place: Place) -> Option<usize> {
        let mut block = [[0; MAX_STEPS]];
        self.read_one(place.span(), &mut block);
        (block[0][0] < self.symbols).then_some(block[0][0] as usize)
    }
}
