"""Getting a data set's official files into the data folder."""

import gzip
import shutil
import tarfile
import zlib
from pathlib import Path
from tempfile import TemporaryDirectory

from shufflenode.errors import UserError, say, warn
from shufflenode.files import locked
from shufflenode.progress import Meter
from shufflenode.settings.schema import Archive, Dataset


def is_unpacked(dataset: Dataset, data_dir: Path) -> bool:
    return all((data_dir / dataset.folder / name).exists() for name in dataset.files)


def fetch_and_unpack(dataset: Dataset, data_dir: Path) -> None:
    folder = data_dir / dataset.folder
    data_dir.mkdir(parents=True, exist_ok=True)
    with locked(data_dir / f".{dataset.name}.lock"):
        if is_unpacked(dataset, data_dir):
            return
        archives = [_obtain(archive, dataset, data_dir) for archive in dataset.archives]
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=data_dir, prefix=".unpacking-") as staging:
            for archive in archives:
                try:
                    _unpack(archive, Path(staging), dataset)
                except (EOFError, gzip.BadGzipFile, tarfile.TarError, zlib.error) as error:
                    raise UserError(f"{archive} is damaged or incomplete: replace it, or delete it") from error
            for name in dataset.files:
                if not (folder / name).exists():
                    if not (unpacked := Path(staging, dataset.folder, name)).exists():
                        raise UserError(f"{archives[0]} does not hold {dataset.folder}/{name}")
                    unpacked.replace(folder / name)


def _obtain(archive: Archive, dataset: Dataset, data_dir: Path) -> Path:
    import pooch

    home = data_dir / dataset.folder
    present = [path for path in (home / archive.file, data_dir / archive.file) if path.is_file()]
    for path in present:
        if pooch.file_hash(str(path), "md5") == archive.md5:
            return path
    # MNIST and Fashion-MNIST use the same file names, so single files go into their own folder.
    folder = data_dir if _is_tar(archive.file) else home
    if folder / archive.file in present:  # it may only be packed anew; the fingerprint of its images decides
        return folder / archive.file
    for path in present:
        warn(f"{path} has another checksum than {dataset.name}'s file; to use it all the same, move it to {folder}")
    pooch.get_logger().setLevel("ERROR")
    failures = []
    for mirror in dataset.mirrors:
        say(f"Downloading {mirror}{archive.file}")
        try:
            with Meter(archive.file) as meter:
                downloader = pooch.HTTPDownloader(progressbar=meter, timeout=dataset.timeout)
                url, checksum = mirror + archive.file, f"md5:{archive.md5}"
                return Path(pooch.retrieve(url, checksum, archive.file, folder, downloader=downloader))
        except ValueError:
            failures.append(f"{mirror}: wrong checksum")
        except OSError as error:
            status = getattr(getattr(error, "response", None), "status_code", None)
            failures.append(f"{mirror}: {status or error.strerror or type(error).__name__}")
    raise UserError("\n  ".join([f"could not download {archive.file}; put it in {folder} and run again", *failures]))


def _is_tar(name: str) -> bool:
    return name.endswith((".tar.gz", ".tgz"))


def _unpack(archive: Path, staging: Path, dataset: Dataset) -> None:
    if _is_tar(archive.name):
        wanted = [Path(dataset.folder, name) for name in dataset.files]
        with tarfile.open(archive, "r|gz") as tar:
            for member in tar:  # skips STL-10's 2.6 GB of unlabelled images
                if any(Path(member.name).is_relative_to(path) for path in wanted):
                    tar.extract(member, staging, filter="data")
        return
    target = staging / dataset.folder / archive.name.removesuffix(".gz")
    target.parent.mkdir(parents=True, exist_ok=True)
    with (
        gzip.open(archive) if archive.suffix == ".gz" else archive.open("rb") as source,
        target.open("wb") as file,
    ):
        shutil.copyfileobj(source, file)
