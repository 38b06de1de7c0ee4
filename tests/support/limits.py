"""The resources within which a command must read or refuse a small file."""

import resource


def limit_resources():
    """Limit this process to 10 s of CPU time and 2 GB of memory. Give it to a subprocess as `preexec_fn`."""
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
    resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9, 2 * 10**9))
