<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE topology SYSTEM "hwloc2.dtd">
<topology version="2.0">
  <object type="Machine" os_index="0" cpuset="0xff" complete_cpuset="0xff" nodeset="0x101" complete_nodeset="0x101" allowed_cpuset="0xff" allowed_nodeset="0x101">
    <info name="Description" value="An invented machine. PCI order is not socket order, NUMA numbers have a gap, and it has a management VGA chip and Ethernet port."/>
    <object type="Package" os_index="0" cpuset="0x33" complete_cpuset="0x33" nodeset="0x1" complete_nodeset="0x1">
      <object type="NUMANode" os_index="0" cpuset="0x33" complete_cpuset="0x33" nodeset="0x1" complete_nodeset="0x1"/>
      <object type="Core" os_index="0" cpuset="0x11" complete_cpuset="0x11" nodeset="0x1" complete_nodeset="0x1">
        <object type="PU" os_index="0" cpuset="0x1" complete_cpuset="0x1" nodeset="0x1" complete_nodeset="0x1"/>
        <object type="PU" os_index="4" cpuset="0x10" complete_cpuset="0x10" nodeset="0x1" complete_nodeset="0x1"/>
      </object>
      <object type="Core" os_index="1" cpuset="0x22" complete_cpuset="0x22" nodeset="0x1" complete_nodeset="0x1">
        <object type="PU" os_index="1" cpuset="0x2" complete_cpuset="0x2" nodeset="0x1" complete_nodeset="0x1"/>
        <object type="PU" os_index="5" cpuset="0x20" complete_cpuset="0x20" nodeset="0x1" complete_nodeset="0x1"/>
      </object>
      <object type="Bridge" bridge_type="0-1" depth="0" bridge_pci="0000:[70-72]">
        <object type="PCIDev" pci_busid="0000:70:00.0" pci_type="0300 [1a03:0001] [0000:0000] 01"/>
        <object type="PCIDev" pci_busid="0000:71:00.0" pci_type="0200 [8086:0001] [0000:0000] 01">
          <object type="OSDev" name="eno1" osdev_type="2"/>
        </object>
        <object type="PCIDev" pci_busid="0000:72:00.0" pci_type="0207 [15b3:0001] [0000:0000] 01">
          <object type="OSDev" name="mlx5_2" osdev_type="3"/>
        </object>
      </object>
      <object type="Bridge" bridge_type="0-1" depth="0" bridge_pci="0000:[80-81]">
        <object type="PCIDev" pci_busid="0000:80:00.0" pci_type="0302 [10de:0001] [0000:0000] 01"/>
        <object type="PCIDev" pci_busid="0000:81:00.0" pci_type="0207 [15b3:0001] [0000:0000] 01">
          <object type="OSDev" name="ib1" osdev_type="2"/>
          <object type="OSDev" name="mlx5_1" osdev_type="3"/>
        </object>
      </object>
    </object>
    <object type="Package" os_index="1" cpuset="0xcc" complete_cpuset="0xcc" nodeset="0x100" complete_nodeset="0x100">
      <object type="NUMANode" os_index="8" cpuset="0xcc" complete_cpuset="0xcc" nodeset="0x100" complete_nodeset="0x100"/>
      <object type="Core" os_index="2" cpuset="0x44" complete_cpuset="0x44" nodeset="0x100" complete_nodeset="0x100">
        <object type="PU" os_index="2" cpuset="0x4" complete_cpuset="0x4" nodeset="0x100" complete_nodeset="0x100"/>
        <object type="PU" os_index="6" cpuset="0x40" complete_cpuset="0x40" nodeset="0x100" complete_nodeset="0x100"/>
      </object>
      <object type="Core" os_index="3" cpuset="0x88" complete_cpuset="0x88" nodeset="0x100" complete_nodeset="0x100">
        <object type="PU" os_index="3" cpuset="0x8" complete_cpuset="0x8" nodeset="0x100" complete_nodeset="0x100"/>
        <object type="PU" os_index="7" cpuset="0x80" complete_cpuset="0x80" nodeset="0x100" complete_nodeset="0x100"/>
      </object>
      <object type="Bridge" bridge_type="0-1" depth="0" bridge_pci="0000:[10-11]">
        <object type="PCIDev" pci_busid="0000:10:00.0" pci_type="0300 [1002:0001] [0000:0000] 01"/>
        <object type="PCIDev" pci_busid="0000:11:00.0" pci_type="0207 [15b3:0001] [0000:0000] 01">
          <object type="OSDev" name="mlx5_0" osdev_type="3"/>
        </object>
      </object>
    </object>
  </object>
</topology>
