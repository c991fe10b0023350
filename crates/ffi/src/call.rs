//! Turns one call's pointers into references, after checking for null and for overlap.

use std::ffi::{CStr, c_char};
use std::ops::Range;
use std::path::Path;
use std::slice;

use crate::memory;
use crate::status::sealwright_status::{self, SEALWRIGHT_ERROR_BUFFER};
use crate::status::{Failure, Result, guard};

/// The most pointers that any function takes, handles apart.
const MAX_POINTERS: usize = 6;

/// The memory that a call's arguments have claimed so far. `'a` is the length of the call.
///
/// Claim results first, so that they are cleared whatever is wrong with the other arguments.
pub(crate) struct Call<'a> {
    /// Address ranges, and whether each is written.
    claims: [(Range<usize>, bool); MAX_POINTERS],
    count: usize,
    lifetime: std::marker::PhantomData<&'a ()>,
}

impl<'a> Call<'a> {
    /// # Safety
    /// Each pointer given to a method must be null, or valid for its length and its use during
    /// `'a`. Nothing but the call's other arguments may refer to memory that is written.
    pub(crate) unsafe fn new() -> Self {
        Self {
            claims: Default::default(),
            count: 0,
            lifetime: std::marker::PhantomData,
        }
    }

    pub(crate) fn run(mut self, body: impl FnOnce(&mut Self) -> Result) -> sealwright_status {
        guard(|| body(&mut self))
    }

    #[inline]
    fn check(&self, start: usize, len: usize, written: bool) -> Result<Range<usize>> {
        if start == 0 {
            return Err(Failure::argument("a pointer is null"));
        }
        let end = start.checked_add(len);
        let end = end.filter(|_| isize::try_from(len).is_ok());
        let end = end.ok_or_else(|| Failure::argument("a length is larger than memory"))?;
        for (other, other_written) in &self.claims[..self.count] {
            if (written || *other_written) && start < other.end && other.start < end {
                return Err(Failure::argument("an output overlaps another argument"));
            }
        }
        Ok(start..end)
    }

    fn claim(&mut self, start: usize, len: usize, written: bool) -> Result {
        self.claims[self.count] = (self.check(start, len, written)?, written);
        self.count += 1;
        Ok(())
    }

    fn claim_array<T>(&mut self, start: *const T, count: usize, written: bool) -> Result {
        check_aligned(start)?;
        self.claim(start.addr(), count.saturating_mul(size_of::<T>()), written)
    }

    /// Checks one of any number of inputs. It is not remembered, so claim every output first.
    #[inline]
    pub(crate) fn check_input(&self, bytes: *const u8, len: usize) -> Result {
        if len == 0 {
            return Ok(());
        }
        self.check(bytes.addr(), len, false).map(drop)
    }

    /// One of any number of inputs that a struct points to. It is not remembered, so claim every
    /// output first. Any bits must make a `T`.
    pub(crate) fn nested_input<T>(&self, items: *const T, count: usize) -> Result<&'a [T]> {
        if count == 0 {
            return Ok(&[]);
        }
        check_aligned(items)?;
        self.check(items.addr(), count.saturating_mul(size_of::<T>()), false)?;
        // SAFETY: as in `input`, and it is aligned.
        Ok(unsafe { slice::from_raw_parts(items, count) })
    }

    /// An array of structs. Any bits must make a `T`.
    pub(crate) fn input_array<T>(&mut self, items: *const T, count: usize) -> Result<&'a [T]> {
        if count == 0 {
            return Ok(&[]);
        }
        self.claim_array(items, count, false)?;
        // SAFETY: as in `input`, and it is aligned.
        Ok(unsafe { slice::from_raw_parts(items, count) })
    }

    pub(crate) fn input(&mut self, bytes: *const u8, len: usize) -> Result<&'a [u8]> {
        if len == 0 {
            return Ok(&[]);
        }
        self.claim(bytes.addr(), len, false)?;
        // SAFETY: it is valid by the contract of `new`, and `claim` found it not null, not too
        // long and apart from all that is written.
        Ok(unsafe { slice::from_raw_parts(bytes, len) })
    }

    /// C may leave an output uninitialised, so write each byte before reading it.
    pub(crate) fn output(&mut self, bytes: *mut u8, len: usize) -> Result<&'a mut [u8]> {
        if len == 0 {
            return Ok(&mut []);
        }
        self.claim(bytes.addr(), len, true)?;
        // SAFETY: as in `input`, and `claim` found it apart from every other argument.
        Ok(unsafe { slice::from_raw_parts_mut(bytes, len) })
    }

    /// A place for a result, which starts as 0 or null.
    pub(crate) fn result<T: Default>(&mut self, place: *mut T) -> Result<&'a mut T> {
        self.claim_array(place, 1, true)?;
        // SAFETY: as in `output`; it is aligned, and is initialised before it is borrowed.
        unsafe {
            place.write(T::default());
            Ok(&mut *place)
        }
    }

    /// Two such places. Either is cleared even if the other is refused.
    pub(crate) fn results<A: Default, B: Default>(
        &mut self,
        first: *mut A,
        second: *mut B,
    ) -> Result<(&'a mut A, &'a mut B)> {
        let (first, second) = (self.result(first), self.result(second));
        Ok((first?, second?))
    }

    /// An array of places for results, which start as `blank`.
    pub(crate) fn result_array<T: Copy>(
        &mut self,
        places: *mut T,
        count: usize,
        blank: T,
    ) -> Result<&'a mut [T]> {
        if count == 0 {
            return Ok(&mut []);
        }
        self.claim_array(places, count, true)?;
        // SAFETY: as in `result`.
        unsafe {
            (0..count).for_each(|index| places.add(index).write(blank));
            Ok(slice::from_raw_parts_mut(places, count))
        }
    }

    /// A copy of a struct of settings, or `None` for null. Any bits must make a `T`.
    pub(crate) fn settings<T: Copy>(&mut self, settings: *const T) -> Result<Option<T>> {
        if settings.is_null() {
            return Ok(None);
        }
        self.claim(settings.addr(), size_of::<T>(), false)?;
        // SAFETY: as in `input`.
        Ok(Some(unsafe { settings.read_unaligned() }))
    }

    /// The usual `out`, `out_capacity` and `out_len`.
    pub(crate) fn out(
        &mut self,
        out: *mut u8,
        capacity: usize,
        len: *mut usize,
    ) -> Result<Out<'a>> {
        Ok(Out {
            len: self.result(len)?,
            buffer: self.output(out, capacity)?,
        })
    }

    /// Places for a pointer and a length, with which to lend bytes.
    pub(crate) fn loan(&mut self, bytes: *mut *const u8, len: *mut usize) -> Result<Loan<'a>> {
        self.results(bytes, len)
            .map(|(bytes, len)| Loan(bytes, len))
    }

    /// The arguments of a `_feed` function, whose `step` takes bytes from the front of its input
    /// and may complete a message.
    pub(crate) fn feed<'m>(
        &mut self,
        (input, input_len): (*const u8, usize),
        used: *mut usize,
        (message, message_len): (*mut *const u8, *mut usize),
        step: impl FnOnce(&mut &[u8]) -> Result<Option<&'m [u8]>>,
    ) -> Result {
        let (used, loan) = (self.result(used), self.loan(message, message_len));
        let (used, loan, mut rest) = (used?, loan?, self.input(input, input_len)?);
        if let Some(message) = step(&mut rest)? {
            loan.lend(message);
        }
        *used = input_len - rest.len();
        Ok(())
    }

    fn string(&mut self, text: *const c_char) -> Result<&'a [u8]> {
        if text.is_null() {
            return Err(Failure::argument("a string is null"));
        }
        // SAFETY: by the contract of `new`, it is a C string.
        let len = unsafe { CStr::from_ptr(text) }.count_bytes();
        // With its NUL, for a result that was cleared on top of it looks like an early end.
        Ok(&self.input(text.cast(), len + 1)?[..len])
    }

    pub(crate) fn text(&mut self, text: *const c_char) -> Result<&'a str> {
        str::from_utf8(self.string(text)?).map_err(|_| Failure::argument("a string is not UTF-8"))
    }

    pub(crate) fn path(&mut self, path: *const c_char) -> Result<&'a Path> {
        #[cfg(unix)]
        let path: &std::ffi::OsStr = std::os::unix::ffi::OsStrExt::from_bytes(self.string(path)?);
        #[cfg(not(unix))]
        let path = self.text(path)?;
        // It is copied for the system, and into messages.
        memory::require(path.len().saturating_mul(8))?;
        Ok(Path::new(path))
    }
}

fn check_aligned<T>(pointer: *const T) -> Result {
    if !pointer.is_aligned() {
        return Err(Failure::argument("a pointer is not aligned for its type"));
    }
    Ok(())
}

/// An output buffer and the place for its length.
pub(crate) struct Out<'a> {
    pub(crate) buffer: &'a mut [u8],
    pub(crate) len: &'a mut usize,
}

impl Out<'_> {
    /// Fails, and tells the caller, unless there is room for `needed` bytes.
    pub(crate) fn require(&mut self, needed: usize) -> Result {
        if self.buffer.len() >= needed {
            return Ok(());
        }
        *self.len = needed;
        let message = format!("the output buffer is too short: it needs {needed} bytes");
        Err(Failure::new(SEALWRIGHT_ERROR_BUFFER, message))
    }

    pub(crate) fn put(mut self, bytes: &[u8]) -> Result {
        self.require(bytes.len())?;
        self.buffer[..bytes.len()].copy_from_slice(bytes);
        *self.len = bytes.len();
        Ok(())
    }

    /// Puts `parts` end to end.
    pub(crate) fn put_all(mut self, parts: &[Vec<u8>]) -> Result {
        self.require(parts.iter().map(Vec::len).sum())?;
        for part in parts {
            self.buffer[*self.len..][..part.len()].copy_from_slice(part);
            *self.len += part.len();
        }
        Ok(())
    }
}

/// Where the caller wants to be told of bytes that a handle owns.
pub(crate) struct Loan<'a>(&'a mut *const u8, &'a mut usize);

impl Loan<'_> {
    pub(crate) fn lend(self, bytes: &[u8]) {
        // An empty slice may have a dangling address, which C must not be given.
        *self.0 = if bytes.is_empty() { &0 } else { bytes.as_ptr() };
        *self.1 = bytes.len();
    }
}

/// Refuses a null handle.
pub(crate) fn handle<T>(handle: Option<T>) -> Result<T> {
    handle.ok_or_else(|| Failure::argument("a handle or a struct is null"))
}

/// Gives `value` to C, until its `_free` function takes it back as a `Box`.
pub(crate) fn export<T>(place: &mut *mut T, value: T) -> Result {
    memory::require(size_of::<T>())?;
    hand_over(place, value);
    Ok(())
}

/// As [`export`], for a call that has asked for its memory and may no longer fail.
pub(crate) fn hand_over<T>(place: &mut *mut T, value: T) {
    *place = Box::into_raw(Box::new(value));
}
