//! Closes a process's console, as far as that process can tell.

use std::ffi::c_void;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::process::Child;
use std::ptr::{null, null_mut};

use windows_sys::Win32::System::Console::CTRL_CLOSE_EVENT;
use windows_sys::Win32::System::LibraryLoader::{GetModuleHandleA, GetProcAddress};
use windows_sys::Win32::System::Threading::{CreateRemoteThread, WaitForSingleObject};

/// No function sends this event, and the child shares its console with the tests. So this does what Windows does: it
/// runs the child's handlers on a new thread. It returns when that thread ends, which is when Windows would end the child.
pub fn close(child: &Child) {
    type Found = unsafe extern "system" fn() -> isize;
    type Routine = unsafe extern "system" fn(*mut c_void) -> u32;
    let (process, patience) = (child.as_raw_handle(), super::timeout().as_millis() as u32);
    // SAFETY: that library is at the same address in every process, and `CtrlRoutine` is made to start a thread.
    unsafe {
        let library = GetModuleHandleA(c"kernelbase.dll".as_ptr().cast());
        let routine =
            std::mem::transmute::<Found, Routine>(GetProcAddress(library, c"CtrlRoutine".as_ptr().cast()).unwrap());
        let event = std::ptr::without_provenance(CTRL_CLOSE_EVENT as usize);
        let thread = CreateRemoteThread(process, null(), 0, Some(routine), event, 0, null_mut());
        assert!(!thread.is_null(), "{}", std::io::Error::last_os_error());
        WaitForSingleObject(OwnedHandle::from_raw_handle(thread).as_raw_handle(), patience);
    }
}
