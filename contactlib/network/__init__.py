"""RaptorX-Contact's network, in ``paper``, and what is built from its parts."""
