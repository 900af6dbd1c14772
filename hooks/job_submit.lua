-- A whole job_submit.lua, for a site that has none. It goes beside slurm.conf.
local corehour = dofile("/usr/local/share/corehour/hooks/slurm_submit.lua")

function slurm_job_submit(job_desc, part_list, _)
    return corehour.submit(job_desc, part_list)
end

function slurm_job_modify(job_desc, job_rec, part_list, _)
    return corehour.modify(job_desc, job_rec, part_list)
end
