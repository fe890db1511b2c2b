use std::collections::VecDeque;
use std::sync::Arc;
use std::{io, mem};

use object_store::path::Path;
use object_store::{MultipartUpload, ObjectStore, ObjectStoreExt, PutMode};
use tokio::runtime::Handle;
use tokio::sync::Mutex;

use super::{Client, Reply};
use crate::Sink;

/// All parts but the last have one size, as some stores demand. S3 takes 10,000 of them, so an
/// object may have 156 GiB.
const PART_BYTES: usize = 16 << 20;
/// Each holds its bytes until it is acknowledged.
const MOST_PARTS_IN_FLIGHT: usize = 4;

/// An object, as the sink of a [`Writer`](crate::Writer). It appears whole or not at all, in place
/// of any other. A large one is uploaded in parts, of which it holds up to 80 MiB.
///
/// Its calls block, so from async code run the writer in [`unblock`](crate::unblock).
#[derive(Debug)]
pub struct ObjectSink {
    client: Client,
    path: Path,
    mode: PutMode,
    buffer: Vec<u8>,
    /// From the first part until it is completed. The tasks that use it share it.
    upload: Option<Arc<Mutex<Box<dyn MultipartUpload>>>>,
    in_flight: VecDeque<Reply<()>>,
}

impl ObjectSink {
    /// A sink whose requests run on `runtime`.
    pub fn new(store: Arc<dyn ObjectStore>, path: Path, runtime: Handle) -> Self {
        Self::of(Client::new(store, runtime), path, PutMode::Overwrite)
    }

    pub(super) fn of(client: Client, path: Path, mode: PutMode) -> Self {
        Self { client, path, mode, buffer: Vec::new(), upload: None, in_flight: VecDeque::new() }
    }

    fn send_part(&mut self) -> io::Result<()> {
        let upload = match self.upload.clone() {
            Some(upload) => upload,
            None => {
                let (store, path) = (self.client.store.clone(), self.path.clone());
                let begin = async move { store.put_multipart(&path).await };
                self.upload.insert(Arc::new(Mutex::new(self.client.start(begin)?.wait()?))).clone()
            }
        };
        self.wait_for_parts(MOST_PARTS_IN_FLIGHT - 1)?;
        // `put_part` numbers the part, so it is waited for; the transfer that it returns is not.
        let bytes = mem::take(&mut self.buffer);
        let number = async move { Ok(upload.lock().await.put_part(bytes.into())) };
        let transfer = self.client.start(number)?.wait()?;
        self.in_flight.push_back(self.client.start(transfer)?);
        Ok(())
    }

    fn wait_for_parts(&mut self, leave: usize) -> io::Result<()> {
        let count = self.in_flight.len().saturating_sub(leave);
        self.in_flight.drain(..count).try_for_each(Reply::wait)
    }

    fn put_whole(&mut self) -> io::Result<()> {
        let (store, path) = (self.client.store.clone(), self.path.clone());
        let (bytes, options) = (mem::take(&mut self.buffer).into(), self.mode.clone().into());
        let put = async move { store.put_opts(&path, bytes, options).await };
        self.client.start(put)?.wait().map(drop)
    }
}

impl Sink for ObjectSink {
    fn append(&mut self, pieces: &[&[u8]]) -> io::Result<()> {
        // Only a single request can be conditional. Such objects are manifests and tags.
        let most = if self.mode == PutMode::Overwrite { PART_BYTES } else { usize::MAX };
        for mut piece in pieces.iter().copied() {
            while !piece.is_empty() {
                if self.buffer.len() == most {
                    self.send_part()?;
                }
                let fitting;
                (fitting, piece) = piece.split_at(piece.len().min(most - self.buffer.len()));
                self.buffer.extend_from_slice(fitting);
            }
        }
        Ok(())
    }

    fn commit(&mut self) -> io::Result<()> {
        let Some(upload) = self.upload.clone() else { return self.put_whole() };
        self.send_part()?;
        self.wait_for_parts(0)?;
        self.client.start(async move { upload.lock().await.complete().await })?.wait()?;
        self.upload = None;
        Ok(())
    }
}

impl Drop for ObjectSink {
    fn drop(&mut self) {
        if let Some(upload) = self.upload.take() {
            self.client.runtime.spawn(async move { upload.lock().await.abort().await });
        }
    }
}
