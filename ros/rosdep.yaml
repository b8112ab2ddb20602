# Keys for the libraries that ROS's index lacks, or that are too old in Ubuntu 24.04. docs/live.md says how to use them.
python3-cattrs-pip:
  ubuntu: {pip: {packages: [cattrs]}}
python3-dpkt-pip:
  ubuntu: {pip: {packages: [dpkt]}}
python3-flask-pip:
  ubuntu: {pip: {packages: [flask]}}
python3-imagesize-pip:
  ubuntu: {pip: {packages: [imagesize]}}
python3-numba-pip:
  ubuntu: {pip: {packages: [numba]}}
python3-pi-heif-pip:
  ubuntu: {pip: {packages: [pi-heif]}}
python3-pillow-pip:
  ubuntu: {pip: {packages: [pillow]}}
python3-pydicom-pip:
  ubuntu: {pip: {packages: [pydicom]}}
python3-segno-pip:
  ubuntu: {pip: {packages: [segno]}}
python3-threadpoolctl-pip:
  ubuntu: {pip: {packages: [threadpoolctl]}}
python3-tifffile-pip:
  ubuntu: {pip: {packages: [tifffile]}}
python3-velodyne-decoder-pip:
  ubuntu: {pip: {packages: [velodyne-decoder]}}
python3-waitress-pip:
  ubuntu: {pip: {packages: [waitress]}}
