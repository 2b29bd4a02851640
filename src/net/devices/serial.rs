//! Serial ports.

use std::io::{self, Read, Write};

use serialport::{SerialPort, SerialPortInfo, SerialPortType};

use super::{Port, WRITE_TIMEOUT, not_found};
use crate::value::pattern::best_match;

fn describe(port: &SerialPortInfo) -> String {
    let SerialPortType::UsbPort(usb) = &port.port_type else { return port.port_name.clone() };
    let words = [Some(&port.port_name), usb.manufacturer.as_ref(), usb.product.as_ref(), usb.serial_number.as_ref()];
    words.into_iter().flatten().cloned().collect::<Vec<_>>().join(" ")
}

pub fn names() -> Vec<String> {
    serialport::available_ports().unwrap_or_default().iter().map(describe).collect()
}

pub fn open(name: &str, baud: u32) -> io::Result<Box<dyn Port>> {
    let listed = || {
        let is_meant = |port: &SerialPortInfo| !name.is_empty() || matches!(port.port_type, SerialPortType::UsbPort(_));
        let ports = serialport::available_ports().ok()?.into_iter().filter(is_meant);
        best_match(ports.map(|port| (describe(&port), port.port_name)), name, |port| &port.0).map(|port| port.1)
    };
    // `COM1` must not find `COM10`.
    let is_path = name.contains(['/', '\\']) || name.strip_prefix("COM").is_some_and(|it| it.parse::<u8>().is_ok());
    let path = if is_path { name.to_owned() } else { listed().ok_or_else(not_found)? };
    // Many boards print nothing until they see DTR.
    Ok(Box::new(serialport::new(path, baud).timeout(WRITE_TIMEOUT).dtr_on_open(true).open()?))
}

impl Port for Box<dyn SerialPort> {
    fn read(&mut self, bytes: &mut Vec<u8>) -> io::Result<()> {
        let waiting = self.bytes_to_read()?;
        self.take(waiting.into()).read_to_end(bytes).map(drop)
    }

    fn write(&mut self, message: &[u8]) -> io::Result<()> {
        self.write_all(message)
    }
}
