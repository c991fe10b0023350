//! The schemes of Sealwright.
#![no_std]
