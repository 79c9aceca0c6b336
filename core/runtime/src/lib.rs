//! The runtime: devices, buffers and launches.

#![no_std]
